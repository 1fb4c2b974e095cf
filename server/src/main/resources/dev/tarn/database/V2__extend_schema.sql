-- One script for SQLite and PostgreSQL, with the placeholders of V1__create.sql. It also runs on the
-- rows of a restored version 1 backup.

-- The number of times that it was disabled. A token, session or job of another generation is invalid.
ALTER TABLE principals ADD COLUMN generation BIGINT NOT NULL DEFAULT 0;
ALTER TABLE keys ADD COLUMN generation BIGINT NOT NULL DEFAULT 0;
UPDATE principals SET generation = 1 WHERE disabled <> 0;
UPDATE keys SET generation = 1 WHERE disabled <> 0;

-- A creator's privileges on an object: one row for each grant of create that allowed creating it.
CREATE TABLE creator_grants (
  object_id BIGINT NOT NULL REFERENCES objects ON DELETE CASCADE,
  creator_id BIGINT NOT NULL REFERENCES principals ON DELETE CASCADE,
  source_object_id BIGINT NOT NULL,
  source_grantee_id BIGINT NOT NULL REFERENCES principals ON DELETE CASCADE,
  privileges INTEGER NOT NULL,
  PRIMARY KEY (object_id, source_object_id, source_grantee_id)
);
CREATE INDEX creator_grants_by_creator ON creator_grants (creator_id);
CREATE INDEX creator_grants_by_source ON creator_grants (source_grantee_id, source_object_id);

-- How far each table was scanned for references to files outside its locations.
CREATE TABLE reference_scans (
  object_id BIGINT PRIMARY KEY REFERENCES objects ON DELETE CASCADE,
  metadata_location TEXT NOT NULL,
  status TEXT NOT NULL,
  scanned_at BIGINT NOT NULL,
  snapshot_keys TEXT NOT NULL -- fingerprints of the scanned snapshots, separated by spaces
);
CREATE INDEX reference_scans_incomplete ON reference_scans (scanned_at) WHERE status <> 'COMPLETE';

CREATE TABLE external_references (
  directory ${ordered} NOT NULL, -- ends with * if it includes its subdirectories
  object_id BIGINT NOT NULL REFERENCES objects ON DELETE CASCADE,
  PRIMARY KEY (directory, object_id)
);
CREATE INDEX external_references_by_object ON external_references (object_id);

-- No foreign keys, because a storage credential outlives its table and its principal.
CREATE TABLE vended_credentials (
  path ${ordered} NOT NULL,
  object_id BIGINT NOT NULL,
  principal_id BIGINT NOT NULL,
  grant_scope_id BIGINT NOT NULL,
  expires_at BIGINT NOT NULL
);
CREATE INDEX vended_credentials_by_path ON vended_credentials (path);
CREATE INDEX vended_credentials_by_expiry ON vended_credentials (expires_at);

CREATE INDEX plans_by_principal ON plans (principal_id, id);

ALTER TABLE upkeep ADD COLUMN erased_columns BIGINT NOT NULL DEFAULT 0;
ALTER TABLE upkeep ADD COLUMN incomplete_since BIGINT NOT NULL DEFAULT 0;
UPDATE upkeep SET incomplete_since = 1 WHERE
  (SELECT receipt FROM erasures e WHERE e.object_id = upkeep.object_id ORDER BY id DESC LIMIT 1)
  LIKE '%"complete":false%';

-- Files that a table has referenced outside its locations, until an erasure finds them deleted.
CREATE TABLE external_files (
  catalog_id BIGINT NOT NULL REFERENCES objects ON DELETE CASCADE,
  table_key TEXT NOT NULL,
  path_hash TEXT NOT NULL,
  sealed_path TEXT NOT NULL,
  PRIMARY KEY (catalog_id, table_key, path_hash)
);

-- Set for a commit that added a snapshot.
ALTER TABLE changes ADD COLUMN snapshot_id BIGINT;
ALTER TABLE changes ADD COLUMN operation TEXT;
ALTER TABLE changes ADD COLUMN added_rows BIGINT;
ALTER TABLE changes ADD COLUMN removed_rows BIGINT;

-- The tables that a job covers. No foreign key to objects, because a purge outlives its table.
CREATE TABLE job_tables (
  job_id BIGINT NOT NULL REFERENCES jobs ON DELETE CASCADE,
  object_id BIGINT NOT NULL,
  result TEXT, -- JSON, once the job has ended
  PRIMARY KEY (job_id, object_id)
);
CREATE INDEX job_tables_unfinished ON job_tables (object_id) WHERE result IS NULL;
INSERT INTO job_tables (job_id, object_id) SELECT id, object_id FROM jobs WHERE state IN ('WAITING', 'RUNNING');

-- Each transaction gives the head a random token, and its records keep the token that they replaced.
ALTER TABLE log_head ADD COLUMN token BIGINT NOT NULL DEFAULT 0;
ALTER TABLE changes ADD COLUMN parent_token BIGINT;
