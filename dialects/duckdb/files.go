package duckdb

import (
	"cmp"
	"context"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"reflect"
	"regexp"
	"slices"
	"strings"

	"github.com/assay-dq/assay/dialects"
	"github.com/assay-dq/assay/metrics"
	"github.com/assay-dq/assay/metrics/spelling"
)

var formats = map[string]string{
	".parquet": "Parquet", ".pq": "Parquet",
	".csv": "CSV", ".tsv": "CSV", ".txt": "CSV", ".psv": "CSV", ".tab": "CSV",
	".jsonl": "JSON", ".ndjson": "JSON", ".json": "JSON",
}

func formatOf(path string) string {
	return formats[filepath.Ext(strings.TrimSuffix(strings.ToLower(path), ".gz"))]
}

// MayBeCSV is false for a path whose ending names another format.
func MayBeCSV(path string) bool { return cmp.Or(formatOf(path), "CSV") == "CSV" }

// File reads a file, a folder or a glob as one table. Columns are matched by name across files.
func (c *conn) File(ctx context.Context, path string, options dialects.CSV) (*dialects.Table, error) {
	files, err := c.expand(ctx, c.resolve(path))
	if err != nil {
		return nil, err
	}
	format := formatOf(files[0])
	if other := slices.IndexFunc(files, func(file string) bool { return formatOf(file) != format }); other >= 0 {
		return nil, fmt.Errorf("%s and %s are in different formats; pick one with a glob such as *.parquet", files[0], files[other])
	}
	if format != "CSV" && !reflect.ValueOf(options).IsZero() {
		if format != "" {
			return nil, fmt.Errorf("%s is %s, so CSV options do not apply", path, format)
		}
		format = "CSV"
	}
	var table *dialects.Table
	switch format {
	case "Parquet":
		table, err = c.parquet(ctx, files)
	case "JSON":
		table, err = c.json(ctx, files)
	case "CSV":
		table, err = c.csv(ctx, files, options)
	default:
		return nil, fmt.Errorf("%s does not end in .csv, .tsv, .parquet or .jsonl; to read it as CSV, set csv.delimiter", files[0])
	}
	if err != nil {
		return nil, err
	}
	if format != "Parquet" && c.inMemory {
		table.Load = func(ctx context.Context) (dialects.Storage, error) { return c.load(ctx, table, files) }
	}
	for i := range table.Schema {
		table.Schema[i].Collated = false // a file's text has no collation
	}
	return table, nil
}

func (c *conn) expand(ctx context.Context, path string) (files []string, err error) {
	info, err := os.Stat(path)
	switch {
	case err == nil && !info.IsDir():
		return []string{path}, nil
	case err == nil:
		err = filepath.WalkDir(path, func(file string, entry fs.DirEntry, err error) error {
			switch {
			case err != nil || file == path:
				return err
			case strings.ContainsAny(entry.Name()[:1], "._") && entry.IsDir(): // such as _temporary
				return fs.SkipDir
			case !strings.ContainsAny(entry.Name()[:1], "._") && !entry.IsDir() && formatOf(file) != "":
				files = append(files, file)
			}
			return nil
		})
	case strings.ContainsAny(path, "*?["):
		files, err = dialects.Names(ctx, c, "SELECT file FROM glob("+dialect.QuoteText(path)+") ORDER BY file")
	case os.IsNotExist(err):
		entries, _ := os.ReadDir(filepath.Dir(path)) // only for the hint
		return nil, fmt.Errorf("there is no file %s%s", path, spelling.Hint(filepath.Base(path), metrics.Map(entries, fs.DirEntry.Name)))
	}
	if err == nil && len(files) == 0 {
		err = fmt.Errorf("no CSV, Parquet or JSON file is found at %s", path)
	}
	return files, err
}

var globCharacter = regexp.MustCompile(`[*?\[]`)

// fileList prints paths that DuckDB will not expand again.
func fileList(files []string) string {
	return textList(metrics.Map(files, func(file string) string { return globCharacter.ReplaceAllString(file, "[$0]") }))
}

func textList(texts []string) string {
	return "[" + strings.Join(metrics.Map(texts, dialect.QuoteText), ", ") + "]"
}

const fileAlias = "file"

var renamed = regexp.MustCompile(`^(.+)_\d+$`)

// mayBeRenamed returns what a column's name may have been, or "". DuckDB ignores case, and so calls the second of userId and userid userid_1.
func mayBeRenamed(name string, names []string) string {
	if original := renamed.FindStringSubmatch(name); original != nil && len(spelling.Find(original[1], false, names)) > 0 {
		return original[1]
	}
	return ""
}

func (c *conn) parquet(ctx context.Context, files []string) (*dialects.Table, error) {
	from := "read_parquet(" + fileList(files)
	if len(files) > 1 {
		from += ", union_by_name = true"
	}
	table, err := dialects.Select(ctx, c, from+")", fileAlias)
	if err != nil {
		return nil, err
	}
	table.Storage = dialects.StorageBy(c, "SELECT sum(num_rows) FROM parquet_file_metadata("+fileList(files)+")")
	for i, column := range table.Schema {
		original := mayBeRenamed(column.Name, table.Schema.Names())
		if original == "" {
			continue
		}
		stored, err := dialects.Names(ctx, c, "SELECT name FROM parquet_schema("+fileList(files[:1])+")")
		if err != nil {
			return nil, err
		}
		if !slices.Contains(stored, column.Name) && !slices.Contains(table.Schema.Names(), original) {
			table.Schema[i].Name, table.Schema[i].Field = original, column.Name
		}
	}
	return table, nil
}
