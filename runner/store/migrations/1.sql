CREATE TABLE assay_runs (
  run_id BIGINT PRIMARY KEY,
  job TEXT NOT NULL,
  variables TEXT NOT NULL,
  reference_time {time} NOT NULL,
  saved_at {time} NOT NULL,
  seconds DOUBLE PRECISION NOT NULL,
  status TEXT NOT NULL,
  errors TEXT,
  metadata TEXT
);
CREATE INDEX assay_runs_by_job ON assay_runs (job, variables, reference_time);

CREATE TABLE assay_series (
  series_id BIGINT PRIMARY KEY,
  family_id BIGINT NOT NULL,
  job TEXT NOT NULL,
  variables TEXT NOT NULL,
  kind TEXT NOT NULL,
  source TEXT NOT NULL,
  name TEXT NOT NULL,
  condition TEXT,
  segment TEXT NOT NULL,
  segment_types TEXT NOT NULL
);
CREATE INDEX assay_series_by_family ON assay_series (family_id);
CREATE INDEX assay_series_by_job ON assay_series (job, variables);

CREATE TABLE assay_values (
  series_id BIGINT NOT NULL,
  reference_time {time} NOT NULL,
  run_id BIGINT NOT NULL,
  type TEXT,
  value TEXT,
  number DOUBLE PRECISION,
  approximate BOOLEAN NOT NULL,
  skipped BIGINT NOT NULL,
  status TEXT,
  message TEXT,
  failing_rows TEXT,
  description TEXT,
  metadata TEXT,
  PRIMARY KEY (series_id, reference_time)
) {clustered};

CREATE VIEW assay_metrics AS
SELECT job, variables, reference_time, source, name AS metric, condition, segment,
  type, value, number, approximate, skipped, description, metadata, run_id
FROM assay_series JOIN assay_values USING (series_id) WHERE kind = 'metric';

CREATE VIEW assay_checks AS
SELECT job, variables, reference_time, source, name AS check_id, condition, segment,
  status, message, value, number, failing_rows, description, metadata, run_id
FROM assay_series JOIN assay_values USING (series_id) WHERE kind = 'check';

CREATE VIEW assay_columns AS
SELECT job, variables, reference_time, source, {segment} ->> 'column' AS column_name, message AS type, value AS native_type, run_id
FROM assay_series JOIN assay_values USING (series_id) WHERE kind = 'column';
