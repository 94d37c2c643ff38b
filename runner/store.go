package runner

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"path/filepath"
	"strings"

	"github.com/assay-dq/assay/dialects"
	"github.com/assay-dq/assay/dialects/postgres"
	"github.com/assay-dq/assay/runner/job"
	"github.com/assay-dq/assay/runner/store"
)

// findStore returns the job's store, not yet connected, or nil if it has none.
func (r *run) findStore() (*store.Store, error) {
	written, dir := cmp.Or(r.job.Store, job.DefaultStore), r.job.Dir
	if r.options.Store != "" {
		written, dir = r.options.Store, ""
	}
	location, err := r.secrets().Expand(written)
	variables, _ := json.Marshal(r.identifyingVariables()) // texts always encode
	switch {
	case err != nil, strings.EqualFold(location, job.NoStore):
	case strings.Contains(location, "://"), dialects.Misplaced(location) != nil:
		address, err := r.expandURL(written, "")
		if err == nil && address.Scheme != "postgres" && address.Scheme != "postgresql" {
			err = errors.New(`it must be a file's path, a postgres:// URL or "none"`)
		}
		if err != nil {
			return nil, r.job.Place.WrapKey("store", err)
		}
		postgres.ResolvePaths(dialects.Config{URL: address, Dir: dir})
		return store.PostgreSQL(address, postgres.Explain, r.job.ID, string(variables)), nil
	case filepath.IsAbs(location):
		return store.SQLite(location, r.job.ID, string(variables)), nil
	default:
		return store.SQLite(filepath.Join(dir, location), r.job.ID, string(variables)), nil
	}
	return nil, r.job.Place.WrapKey("store", err)
}

// OpenStore returns the stored runs of a job with those variables. The caller closes it.
func OpenStore(j *job.Job, options Options) (*store.Store, error) {
	r, mistakes := newRun(j, options)
	if err := errors.Join(j.Mistakes, mistakes); err != nil {
		return nil, err
	}
	if r.store == nil {
		return nil, fmt.Errorf(`%s keeps no history, as its store is "none"`, j.ID)
	}
	return r.store, nil
}
