package runner

import (
	"cmp"
	"context"
	"fmt"
	"net/url"
	"os"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/assay-dq/assay/compiler/measure"
	"github.com/assay-dq/assay/compiler/syntax"
	"github.com/assay-dq/assay/dialects"
	"github.com/assay-dq/assay/dialects/clickhouse"
	"github.com/assay-dq/assay/dialects/duckdb"
	"github.com/assay-dq/assay/dialects/postgres"
	"github.com/assay-dq/assay/dialects/trino"
	"github.com/assay-dq/assay/metrics"
	"github.com/assay-dq/assay/metrics/spelling"
	"github.com/assay-dq/assay/runner/job"
)

var engines = []dialects.Engine{postgres.Engine, clickhouse.Engine, trino.Engine, duckdb.Engine}

// files is the connection of the file sources that name none.
var files = &job.Connection{URL: "duckdb://"}

// MayBeCSV reports whether CSV options can apply to a path.
func MayBeCSV(path string) bool { return duckdb.MayBeCSV(path) }

// connection finds a source's connection in the job or the environment.
func (r *run) connection(s *job.Source) (*job.Connection, error) {
	all := r.job.Connections
	names := metrics.Map(all, func(c *job.Connection) string { return c.Name })
	switch i := slices.Index(names, s.Connection); {
	case i >= 0:
		return all[i], nil
	case s.Connection != "":
		variable := environmentName("ASSAY_CONN_", s.Connection)
		if _, set := os.LookupEnv(variable); set {
			return &job.Connection{Name: s.Connection, URL: "${" + variable + "}", Place: s.Place.At("connection")}, nil
		}
		if strings.Contains(s.Connection, "://") || dialects.Misplaced(s.Connection) != nil {
			return nil, fmt.Errorf("connection takes a name; put the URL under [connections]")
		}
		return nil, fmt.Errorf("there is no connection %q, and %s is not set%s", s.Connection, variable, spelling.Hint(s.Connection, names))
	case s.File != "":
		return files, nil
	case len(all) == 1:
		return all[0], nil
	case len(all) == 0:
		return nil, fmt.Errorf(`source %s needs a connection; add [connections] with, say, warehouse = "${WAREHOUSE_URL}"`, s.Name)
	}
	return nil, fmt.Errorf("source %s must name its connection; choose from %s", s.Name, strings.Join(names, ", "))
}

// session connects once, for the first source that asks.
func (r *run) session(ctx context.Context, c *job.Connection, source string) (*measure.Session, error) {
	r.mu.Lock()
	if r.sessions[c.Name] == nil {
		r.sessions[c.Name] = sync.OnceValues(func() (*measure.Session, error) {
			session, err := r.connect(ctx, c, source)
			if err != nil && c != files {
				err = c.Place.Errorf("connection %s: %w", c.Name, err)
			}
			return session, err
		})
	}
	connect := r.sessions[c.Name]
	r.mu.Unlock()
	return connect()
}

func (r *run) connect(ctx context.Context, c *job.Connection, source string) (*measure.Session, error) {
	config, err := r.configure(c)
	if err != nil {
		return nil, err
	}
	i := slices.IndexFunc(engines, func(e dialects.Engine) bool { return slices.Contains(e.Schemes, config.URL.Scheme) })
	if i < 0 {
		schemes := slices.Concat(metrics.Map(engines, func(e dialects.Engine) []string { return e.Schemes })...)
		return nil, fmt.Errorf("%s:// is not a kind of URL that Assay knows%s", config.URL.Scheme, spelling.Hint(config.URL.Scheme, schemes))
	}
	session, err := measure.Connect(ctx, engines[i], config, r.log, source)
	switch {
	case err != nil && (ctx.Err() != nil || c == files):
		return nil, err
	case err != nil:
		return nil, fmt.Errorf("cannot connect to %s: %w; check the URL, and that the server is running", config.URL, err)
	}
	session.Timeout, session.Rules = c.Timeout, r.options.Rules
	r.mu.Lock()
	defer r.mu.Unlock()
	r.opened = append(r.opened, session)
	return session, nil
}

func (r *run) configure(c *job.Connection) (config dialects.Config, err error) {
	config = dialects.Config{
		Settings: map[string]string{}, MaxQueries: cmp.Or(c.MaxQueries, job.DefaultMaxQueries),
		Client: "assay " + notInClientName.ReplaceAllString(r.job.ID, "_"), Dir: r.job.Dir,
	}
	for name, value := range c.Settings {
		if config.Settings[name], err = r.secrets().Expand(value); err != nil {
			return config, err
		}
	}
	password, err := r.secrets().Expand(c.Password)
	if err != nil {
		return config, err
	}
	config.URL, err = r.expandURL(c.URL, password)
	return config, err
}

// secrets is the variables with the environment behind them, which SQL never sees.
func (r *run) secrets() syntax.Variables {
	vars := r.vars
	vars.Environment = os.LookupEnv
	return vars
}

var (
	notInClientName = regexp.MustCompile(`[^\w.-]`)
	inPassword      = regexp.MustCompile(`://[^/?#@]*:[^/?#@]*$`)
	needsEscape     = regexp.MustCompile(`%[0-9A-Fa-f]{2}|[%#/?@]`)
)

// expandURL escapes a variable that stands for a password, and leaves one that is escaped already.
func (r *run) expandURL(text, password string) (dialects.URL, error) {
	text, err := r.secrets().ExpandWith(text, func(before, value string) string {
		if !inPassword.MatchString(before) || !strings.Contains(text, "@") || strings.Contains(before, "@") {
			return value
		}
		return needsEscape.ReplaceAllStringFunc(value, func(found string) string {
			if len(found) > 1 {
				return found
			}
			return url.QueryEscape(found)
		})
	})
	if err != nil {
		return dialects.URL{}, err
	}
	return dialects.ParseURL(text, password)
}

func (r *run) close() {
	if r.store != nil {
		_ = r.store.Close() // what was saved is committed
	}
	for _, session := range r.opened {
		_ = session.Close() // nothing was written, so nothing can be lost
	}
}
