// Package notify tells people of a run's result, by email, Slack or a webhook.
package notify

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/assay-dq/assay/checks"
	"github.com/assay-dq/assay/checks/result"
	"github.com/assay-dq/assay/runner/report"
)

// Target is a job's [[notify]].
type Target struct {
	Kind string   `toml:"kind,required" choices:"email,slack,webhook"`
	On   []string `toml:"on" choices:"fail,error,warn,recovery,always"`
	// URL is a webhook's, or the mail server's.
	URL         string   `toml:"url,required"`
	IncludeRows bool     `toml:"include_rows"`
	Password    string   `toml:"password"`
	From        string   `toml:"from"`
	To          []string `toml:"to"`
	Attach      []string `toml:"attach" choices:"xlsx,html"`
	// Dir is the folder that a path in the URL starts from.
	Dir   string
	Place checks.Place
}

// Validate checks that the keys go together.
func (t Target) Validate() error {
	switch {
	case t.Kind == "email" && (t.From == "" || len(t.To) == 0):
		return t.Place.Errorf("an email needs the keys from and to")
	case t.Kind != "email" && (t.From != "" || t.Password != "" || len(t.To)+len(t.Attach) > 0):
		return t.Place.Errorf("from, to, password and attach apply only to an email")
	}
	return nil
}

// Event is a result to tell of.
type Event struct {
	*result.Job
	// Before is the status of the run before; "" if there is none.
	Before result.Status
	Trial  bool
}

func (t Target) on() []string {
	if t.On == nil {
		return []string{string(result.Fail), string(result.Error)}
	}
	return t.On
}

func (t Target) recovered(e Event) bool {
	bad := func(status result.Status) bool {
		return status == result.Fail || status == result.Error || status == result.Warn && slices.Contains(t.on(), string(result.Warn))
	}
	return bad(e.Before) && !bad(e.Status)
}

// Wants reports whether the target is to be told.
func (t Target) Wants(e Event) bool {
	return e.Trial || slices.ContainsFunc(t.on(), func(on string) bool {
		return on == "always" || on == string(e.Status) || e.Count(result.Status(on)) > 0 || on == "recovery" && t.recovered(e)
	})
}

// message is what every kind of target says.
type message struct {
	Event
	subject string
	lines   []string
	more    int
}

func (t Target) message(e Event) message {
	const mostLines = 15
	if !t.IncludeRows {
		e.Job = e.WithoutRows()
	}
	state, lines := strings.ToUpper(string(e.Status)), report.Attention(e.Job)
	if t.recovered(e) {
		state = "RECOVERED"
	}
	m := message{Event: e, lines: lines[:min(len(lines), mostLines)], more: max(len(lines)-mostLines, 0)}
	if m.subject = fmt.Sprintf("[%s] %s: %s", state, report.Printable(e.Job.Job), report.Tally(e.Job)); e.Trial {
		m.subject, m.lines = "[TEST] "+report.Printable(e.Job.Job), []string{"This is a trial. Assay can reach you here."}
	}
	return m
}

func (m message) body() string {
	lines := append([]string{"For " + m.ReferenceTime.Format("2006-01-02 15:04 UTC")}, m.lines...)
	if m.more > 0 {
		lines = append(lines, fmt.Sprintf("and %d more", m.more))
	}
	return strings.Join(lines, "\n")
}

// passing is a failure that may be over after a wait.
type passing struct {
	error
	wait time.Duration
}

// Send delivers the event, and tries again briefly. The target's variables have been filled in. No error holds its URL.
func (t Target) Send(ctx context.Context, e Event) error {
	const tries, longestWait = 4, 10 * time.Second
	prepare := t.post
	if t.Kind == "email" {
		prepare = t.mail
	}
	send, err := prepare(t.message(e))
	for try := 1; send != nil; try++ {
		err = send(ctx)
		failure, again := errors.AsType[passing](err)
		if !again || try == tries || ctx.Err() != nil {
			break
		}
		select {
		case <-ctx.Done():
		case <-time.After(min(max(failure.wait, 250*time.Millisecond<<(try-1)), longestWait)):
		}
	}
	if err != nil {
		return t.Place.Errorf("the %s notification was not delivered: %s", t.Kind, err)
	}
	return nil
}

// timeout limits one try.
const timeout = 20 * time.Second
