package dev.tarn.sql.stored;

import java.util.Set;

/** Which of a principal's jobs to list. Times are inclusive, in milliseconds since the epoch. */
public record JobFilter(
    Set<StoredJob.State> states, long minCreatedAt, long maxCreatedAt, long beforeId, int limit) {}
