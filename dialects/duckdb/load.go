package duckdb

import (
	"context"
	"fmt"
	"os"

	"github.com/assay-dq/assay/dialects"
)

// mostLoaded bounds the text that one connection keeps in memory, in bytes.
const mostLoaded = 512 << 20

// load copies a table of text files into the database, if there is room.
func (c *conn) load(ctx context.Context, table *dialects.Table, files []string) (dialects.Storage, error) {
	size, err := textSize(files)
	if err != nil || c.loadedBytes.Add(size) > mostLoaded {
		c.loadedBytes.Add(-size)
		return dialects.Storage{}, err
	}
	// A schema of its own keeps it out of the user's table patterns. The statement returns how many rows it wrote.
	schema := fmt.Sprint("assay_loaded_", c.loadedTables.Add(1))
	storage, err := dialects.StorageBy(c, fmt.Sprintf("CREATE SCHEMA %s; CREATE TABLE %[1]s.rows AS SELECT * FROM %s", schema, table.From))(ctx)
	if err == nil {
		table.UseCopy(schema + ".rows AS " + dialect.QuoteName(table.Name))
	}
	return storage, err
}

// textSize estimates the bytes of the files once they are unpacked.
func textSize(files []string) (size int64, err error) {
	const gzipRatio = 5
	for _, file := range files {
		info, err := os.Stat(file)
		switch {
		case err != nil:
			return 0, err
		case isGzip(file):
			size += gzipRatio * info.Size()
		default:
			size += info.Size()
		}
	}
	return size, nil
}
