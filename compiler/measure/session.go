// Package measure drives the compiler: requests in, values out. It looks up schemas, probes tables,
// runs statements side by side, isolates their errors, and logs everything that it sends.
package measure

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/assay-dq/assay/compiler/plan"
	"github.com/assay-dq/assay/dialects"
	"github.com/assay-dq/assay/metrics"
)

// Purposes of the statements that are not the planner's.
const (
	purposeSchema  = "schema"
	purposeProbe   = "probe"
	purposeSamples = "samples"
	purposeLoad    = "load"
	purposeSurvey  = "survey"
	purposeIsolate = "isolate"
	purposeRecheck = "recheck"
)

// Sent is a statement that went to an engine.
type Sent struct {
	Source, Purpose, SQL string
	Elapsed              time.Duration
}

// Log collects the statements of any number of sessions, and tracks their progress.
type Log struct {
	// Progress, if set, is told how many of the steps known so far are done.
	Progress func(done, total int)
	// Ended, if set, is told of each statement, one at a time.
	Ended func(Sent)

	mu          sync.Mutex
	sent        []Sent
	done, total int
}

// Sent lists the statements in the order in which they ended.
func (l *Log) Sent() []Sent {
	l.mu.Lock()
	defer l.mu.Unlock()
	return slices.Clone(l.sent)
}

func (l *Log) advance(done, total int) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.done, l.total = l.done+done, l.total+total; l.Progress != nil {
		l.Progress(l.done, l.total)
	}
}

func (l *Log) tracing(ctx context.Context, source, purpose string) context.Context {
	return dialects.WithTracer(ctx, func(sql string, elapsed time.Duration) {
		l.mu.Lock()
		defer l.mu.Unlock()
		l.sent = append(l.sent, Sent{source, purpose, sql, elapsed})
		if l.Ended != nil {
			l.Ended(l.sent[len(l.sent)-1])
		}
	})
}

// Session measures through one connection. It is safe for concurrent use.
type Session struct {
	// Timeout, if not 0, limits each statement.
	Timeout time.Duration
	// Rules forces the planner's rules on or off.
	Rules map[string]bool

	conn   dialects.Conn
	config dialects.Config
	log    *Log
	slots  chan struct{}
	cells  atomic.Int64
	tables sync.Map // from a location to a function that opens it once
	// storages and loads are the same for the look-up of each table's storage, and for its Load.
	storages, loads sync.Map
}

// Connect opens a session. source names the first source that needs it, for the log.
func Connect(ctx context.Context, engine dialects.Engine, config dialects.Config, log *Log, source string) (*Session, error) {
	s := &Session{config: config, log: log, slots: make(chan struct{}, config.MaxQueries)}
	err := s.do(ctx, source, purposeSchema, func(ctx context.Context) (err error) {
		s.conn, err = engine.Open(ctx, config)
		return err
	})
	return s, err
}

// Dialect returns the engine's dialect.
func (s *Session) Dialect() *dialects.Dialect { return s.conn.Dialect() }

// Close ends the session.
func (s *Session) Close() error { return s.conn.Close() }

// do runs one step when the connection has room for it. No secret is left in its error.
func (s *Session) do(ctx context.Context, source, purpose string, step func(context.Context) error) error {
	s.log.advance(0, 1)
	defer s.log.advance(1, 0)
	select {
	case s.slots <- struct{}{}:
		defer func() { <-s.slots }()
	case <-ctx.Done():
		return context.Cause(ctx)
	}
	if s.Timeout > 0 {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeoutCause(ctx, s.Timeout, fmt.Errorf("the statement took longer than the connection's timeout of %s", s.Timeout))
		defer cancel()
	}
	switch err := step(s.log.tracing(ctx, source, purpose)); {
	case err == nil:
		return nil
	case ctx.Err() != nil:
		return context.Cause(ctx)
	case rejected(err):
		return &dialects.Rejection{Message: s.config.Redact(err.Error())}
	default:
		return errors.New(s.config.Redact(err.Error()))
	}
}

func rejected(err error) bool {
	_, ok := errors.AsType[*dialects.Rejection](err)
	return ok
}

// mostCells bounds what a session may bring into memory, as the values made of them are kept to the end.
const mostCells = 3_000_000

// rows runs a query and decodes its result.
func (s *Session) rows(ctx context.Context, source, purpose string, q *dialects.Query) (rows [][]metrics.Value, err error) {
	err = s.stream(ctx, source, purpose, q, func(row []metrics.Value) error {
		if rows = append(rows, row); s.cells.Add(int64(len(row))) > mostCells {
			return fmt.Errorf("the results come to more than %d values; ask for fewer segments, metrics or top values", mostCells)
		}
		return nil
	})
	if err != nil {
		s.cells.Add(-int64(len(rows) * len(q.Select)))
	}
	return rows, err
}

func (s *Session) stream(ctx context.Context, source, purpose string, q *dialects.Query, each func([]metrics.Value) error) error {
	return s.do(ctx, source, purpose, func(ctx context.Context) error {
		return s.conn.Query(ctx, s.Dialect().SQL(q), func(cells []any) (err error) {
			row := make([]metrics.Value, len(cells))
			for i, cell := range cells {
				if row[i], err = dialects.Decode(cell, q.Select[i].Expr.Type); err != nil {
					return err
				}
			}
			return each(row)
		})
	})
}

// Rows hands over some of a source's rows, each as its segment and its columns. It holds only one at a time.
func (s *Session) Rows(ctx context.Context, source string, rows plan.Rows, each func(segment, cells []metrics.Value) error) error {
	return s.stream(ctx, source, purposeSamples, rows.Query(), func(row []metrics.Value) error { return each(row[:len(rows.By)], row[len(rows.By):]) })
}

// Checksum is what a bucket's rows add up to.
type Checksum struct {
	Bucket, Rows int64
	Sum          metrics.Value
	// Surplus counts the copies of rows beyond their first, if that was asked for.
	Surplus int64
}

// Checksums hands over each bucket that has rows.
func (s *Session) Checksums(ctx context.Context, source string, c plan.Checksums, each func(Checksum)) error {
	return s.stream(ctx, source, "checksums", c.Query(), func(row []metrics.Value) error {
		sum := Checksum{Bucket: row[0].Int(), Rows: row[1].Int(), Sum: row[2]}
		if c.Distinct {
			sum.Surplus = sum.Rows - row[3].Int()
		}
		each(sum)
		return nil
	})
}

// Differing hands over, in order, the distinct rows of each key in which two tables differ, with their copies in each.
func (s *Session) Differing(ctx context.Context, source string, twins plan.Twins, each func(cells []metrics.Value, copies [2]int64) error) error {
	return s.stream(ctx, source, "differences", twins.Differing(), func(row []metrics.Value) error {
		n := len(row) - 2
		return each(row[:n], [2]int64{row[n].Int(), row[n+1].Int()})
	})
}
