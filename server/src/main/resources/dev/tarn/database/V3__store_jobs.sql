-- Queries and loads that outlive their request. None of these three tables is in a backup.
CREATE TABLE stored_jobs (
  id BIGINT PRIMARY KEY,
  principal_id BIGINT NOT NULL,
  name TEXT NOT NULL, -- the client's id for the job
  kind TEXT NOT NULL,
  state TEXT NOT NULL,
  node TEXT NOT NULL,
  created_at BIGINT NOT NULL,
  expires_at BIGINT NOT NULL, -- the end of its lease, or once it is done, of its retention
  stored_bytes BIGINT NOT NULL, -- what its blobs count against the quota; 0 once they are deleted
  uploaded_bytes BIGINT NOT NULL DEFAULT 0,
  ended_at BIGINT NOT NULL DEFAULT 0,
  failure TEXT,
  row_count BIGINT NOT NULL DEFAULT 0,
  command TEXT,
  inserted_rows BIGINT NOT NULL DEFAULT 0,
  updated_rows BIGINT NOT NULL DEFAULT 0,
  deleted_rows BIGINT NOT NULL DEFAULT 0,
  UNIQUE (principal_id, name)
);
CREATE INDEX stored_jobs_by_principal ON stored_jobs (principal_id, id);
CREATE INDEX stored_jobs_by_expiry ON stored_jobs (expires_at);
CREATE INDEX stored_jobs_with_blobs ON stored_jobs (principal_id, id, stored_bytes) WHERE stored_bytes > 0;

CREATE TABLE stored_job_tables (
  job_id BIGINT NOT NULL REFERENCES stored_jobs ON DELETE CASCADE,
  object_id BIGINT NOT NULL,
  PRIMARY KEY (job_id, object_id)
);

-- Encrypted, and on PostgreSQL in no write-ahead log or replica. With SQLite, blobs are files.
CREATE ${unlogged} TABLE stored_blobs (
  owner_id BIGINT NOT NULL,
  position BIGINT NOT NULL,
  content BYTEA NOT NULL,
  PRIMARY KEY (owner_id, position)
);
