-- Runs in Hive and in lakedex, over the same files in $data, once for each $format.
CREATE EXTERNAL TABLE t_$format (id INT, name STRING, n INT) PARTITIONED BY (d STRING) STORED AS $format LOCATION '$data';
ALTER TABLE t_$format ADD PARTITION (d='x') PARTITION (d='y');
CREATE INDEX by_name ON TABLE t_$format (name) AS 'COMPACT' WITH DEFERRED REBUILD
  IDXPROPERTIES ('owner'='ops') COMMENT "by name";
SELECT * FROM default__t_${format}_by_name__;
ALTER INDEX by_name ON t_$format PARTITION (d='x') REBUILD;
SELECT * FROM default__t_${format}_by_name__;
ALTER INDEX by_name ON t_$format REBUILD;
SELECT * FROM default__t_${format}_by_name__;
CREATE INDEX by_n ON TABLE t_$format (n, id) AS 'org.apache.hadoop.hive.ql.index.bitmap.BitmapIndexHandler'
  WITH DEFERRED REBUILD IN TABLE bits_$format STORED AS RCFILE TBLPROPERTIES ('kept'='yes');
ALTER INDEX by_n ON t_$format SET IDXPROPERTIES ('owner'='ops');
SHOW INDEX ON t_$format;
SHOW TABLES '*$format*';
SELECT id, name, n, d FROM t_$format WHERE name = 'name-7';
SELECT id, `name` FROM t_$format WHERE name >= 'name-38' AND name < 'name-4' AND d = 'y' AND n = 2;
SELECT id FROM t_$format WHERE name IS NULL;
DROP INDEX IF EXISTS absent ON t_$format;
DROP INDEX by_n ON t_$format;
SHOW INDEXES ON t_$format;
