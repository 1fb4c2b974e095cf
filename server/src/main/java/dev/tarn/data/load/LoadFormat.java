package dev.tarn.data.load;

/** The format of an uploaded file. Each can also be gzipped. */
public enum LoadFormat {
  CSV,
  /** The text format of PostgreSQL's COPY: no quotes, and backslash escapes. */
  POSTGRES_TEXT,
  JSON_LINES,
  PARQUET
}
