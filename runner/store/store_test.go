package store

import (
	"bufio"
	"context"
	"fmt"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/assay-dq/assay/checks"
	"github.com/assay-dq/assay/checks/result"
	"github.com/assay-dq/assay/dialects"
	"github.com/assay-dq/assay/fixtures"
	"github.com/assay-dq/assay/metrics"
)

func at(location string) *Store {
	if address, err := dialects.ParseURL(location, ""); err == nil {
		return PostgreSQL(address, func(err error) error { return err }, "job", "{}")
	}
	return SQLite(location, "job", "{}")
}

func eachStore(t *testing.T, test func(t *testing.T, location string, s *Store)) {
	t.Helper()
	with := func(t *testing.T, location string) {
		s := at(location)
		defer s.Close()
		test(t, location, s)
	}
	t.Run("sqlite", func(t *testing.T) { with(t, filepath.Join(t.TempDir(), "results.db")) })
	t.Run("postgres", func(t *testing.T) {
		server := fixtures.Get(t, fixtures.Postgres)
		schema := server.NewName(t, "SCHEMA")
		server.Exec(t, "CREATE SCHEMA "+schema)
		t.Cleanup(func() { server.Exec(t, "DROP SCHEMA "+schema+" CASCADE") })
		with(t, server.With(func(u *url.URL) { u.RawQuery = "search_path=" + schema }).URL)
	})
}

func day(n int) time.Time { return time.Date(2020, 1, n, 0, 0, 0, 0, time.UTC) }

func metric(name string, entries ...checks.Entry) checks.Record {
	return checks.Record{SeriesID: checks.SeriesID{Kind: checks.KindMetric, Source: "s", Key: name}, Name: name, Entries: entries}
}

// runOf has that many metrics, each with the day as its value.
func runOf(n, size int) Run {
	run := Run{Result: &result.Job{ReferenceTime: day(n), Status: result.Pass}}
	for i := range size {
		run.Records = append(run.Records, metric(fmt.Sprint("m", i), checks.Entry{Value: metrics.IntValue(int64(n))}))
	}
	return run
}

func count(t *testing.T, s *Store, from string) (n int) {
	t.Helper()
	if err := s.use(t.Context(), "count", false, func() error { return s.db.QueryRow("SELECT count(*) FROM " + from).Scan(&n) }); err != nil {
		t.Fatal(err)
	}
	return n
}

// TestMain is also the process that other tests start: it saves days, and prints each before it does.
func TestMain(m *testing.M) {
	location := os.Getenv("SAVE_TO")
	if location == "" {
		os.Exit(m.Run())
	}
	s := at(location)
	first, _ := strconv.Atoi(os.Args[1])
	last, _ := strconv.Atoi(os.Args[2])
	for n := first; n <= last; n++ {
		run := runOf(n, 300)
		fmt.Println(n)
		if err := s.Save(context.Background(), run); err != nil {
			fmt.Println(err)
			os.Exit(1)
		}
	}
}

func saver(location string, first, last int) *exec.Cmd {
	cmd := exec.Command(os.Args[0], fmt.Sprint(first), fmt.Sprint(last))
	cmd.Env = append(os.Environ(), "SAVE_TO="+location)
	return cmd
}

func TestTwentyProcessesLoseNothing(t *testing.T) {
	eachStore(t, func(t *testing.T, location string, s *Store) {
		var wg sync.WaitGroup
		for i := range 20 {
			wg.Go(func() { // each shares a day with the next
				if out, err := saver(location, i, i+1).CombinedOutput(); err != nil {
					t.Errorf("%v: %s", err, out)
				}
			})
		}
		wg.Wait()
		if runs, values := count(t, s, "assay_runs"), count(t, s, "assay_metrics"); runs != 40 || values != 21*300 {
			t.Errorf("%d runs and %d values", runs, values)
		}
	})
}

func TestAKilledProcessLeavesWholeRuns(t *testing.T) {
	eachStore(t, func(t *testing.T, location string, s *Store) {
		for try := range 8 {
			cmd := saver(location, 1000*try, 1000*try+999)
			out, _ := cmd.StdoutPipe()
			if err := cmd.Start(); err != nil {
				t.Fatal(err)
			}
			for lines, n := bufio.NewScanner(out), 0; n < 2 && lines.Scan(); n++ {
				time.Sleep(time.Duration(try) * time.Millisecond)
			}
			_ = cmd.Process.Kill()
			_ = cmd.Wait() // it was killed
		}
		if err := s.Save(t.Context(), runOf(-1, 300)); err != nil {
			t.Fatal(err)
		}
		if runs, values := count(t, s, "assay_runs"), count(t, s, "assay_metrics"); runs < 9 || values != runs*300 {
			t.Errorf("%d runs and %d values", runs, values)
		}
	})
}

func TestValuesAndSegmentsComeBackWhole(t *testing.T) {
	number := func(text string) metrics.Value {
		v, _ := metrics.NumberValue(text)
		return v
	}
	all := []metrics.Value{
		number("123456789012345678901234567890.1230"), number("-9007199254740993"), metrics.FloatValue(0.1 + 0.7), metrics.FloatValue(5e-324),
		metrics.FloatValue(-1e308).As(metrics.SingleType), metrics.BoolValue(false), metrics.TextValue("null"), metrics.TextValue(`"é"'`),
		metrics.DateValue(day(2)), metrics.TimestampValue(day(2).Add(time.Microsecond)), metrics.TopValue([]metrics.Frequent{{Value: "a", Count: 2, Share: 1}}),
	}
	eachStore(t, func(t *testing.T, _ string, s *Store) {
		for i, v := range all {
			segment := result.Segment{{Name: "z", Value: all[i%10]}, {Name: "a"}}
			record := metric(fmt.Sprint(i), checks.Entry{Segment: segment, Value: v, Message: "a\x00\xff"})
			if err := s.Save(t.Context(), Run{Result: runOf(1, 0).Result, Records: []checks.Record{record}}); err != nil {
				t.Fatal(err)
			}
			found, err := s.Read(t.Context(), day(2), map[checks.SeriesID]checks.Depth{record.SeriesID: {Runs: 1}})
			if err != nil {
				t.Fatal(err)
			}
			if past := found[record.SeriesID][0]; past.Points[0].Value.String() != v.String() || past.Points[0].Value.Kind() != v.Kind() || past.Segment.String() != segment.String() {
				t.Errorf("%s in %s came back as %v", v, segment, past)
			}
		}
	})
}

func TestANewerFormatIsRefused(t *testing.T) {
	eachStore(t, func(t *testing.T, _ string, s *Store) {
		if err := s.Save(t.Context(), runOf(1, 1)); err != nil {
			t.Fatal(err)
		}
		if _, err := s.db.Exec("INSERT INTO assay_format VALUES (99)"); err != nil {
			t.Fatal(err)
		}
		if err := s.Save(t.Context(), runOf(2, 1)); err == nil || !strings.Contains(err.Error(), "format 99, which is newer") {
			t.Errorf("got %v", err)
		}
	})
}

func TestPrune(t *testing.T) {
	eachStore(t, func(t *testing.T, _ string, s *Store) {
		for n := 1; n <= 5; n++ {
			if err := s.Save(t.Context(), runOf(n, 7-n)); err != nil {
				t.Fatal(err)
			}
		}
		dropped, err := s.Prune(t.Context(), day(4))
		if values, series := count(t, s, "assay_metrics"), count(t, s, "assay_series"); dropped != 3 || values != 5 || series != 3 || count(t, s, "assay_columns") != 0 {
			t.Errorf("%d runs dropped (%v), with %d values of %d series left", dropped, err, values, series)
		}
	})
}
