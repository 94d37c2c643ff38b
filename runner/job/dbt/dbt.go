// Package dbt reads a dbt project's artifacts as a job whose verdicts are those of dbt test.
package dbt

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"slices"
	"strings"

	"github.com/assay-dq/assay/checks"
	"github.com/assay-dq/assay/checks/result"
	"github.com/assay-dq/assay/runner/job"
)

// Options choose the warehouse and the tests. The zero value is what a plain dbt test would choose.
type Options struct {
	// Connection is a URL, or the name of a connection in the environment, to use in place of the profile.
	Connection string
	// Target, ProfilesDir and TargetPath are as dbt's flags of those names.
	Target, ProfilesDir, TargetPath string
	// Select and Exclude are in dbt's selection syntax.
	Select, Exclude []string
	// Built keeps only what the last command built, by RunResults or else by the file beside the manifest.
	Built      bool
	RunResults string
}

// Read returns the job of the project in a folder. A test that cannot be run as dbt would is a check that gives an error.
func Read(dir string, options Options) (*job.Job, error) {
	p, err := readProject(dir, options)
	if err != nil {
		return nil, err
	}
	m, err := readManifest(filepath.Join(p.artifacts, "manifest.json"))
	if err != nil {
		return nil, err
	}
	chosen, err := m.choose(options, cmp.Or(options.RunResults, filepath.Join(p.artifacts, "run_results.json")))
	if err != nil {
		return nil, err
	}
	t := &translator{project: p, manifest: m, job: &job.Job{Dir: dir}, sources: map[*node]*job.Source{}, meta: map[*node]*job.Source{}}
	if err := t.connect(options); err != nil {
		return nil, err
	}
	for _, n := range m.sorted {
		if chosen[n] {
			t.add(n)
		}
	}
	hasWork := func(s *job.Source) bool { return len(s.Checks)+len(s.Metrics) > 0 }
	if len(t.job.Checks) == 0 && t.job.Mistakes == nil && !slices.ContainsFunc(t.job.Sources, hasWork) {
		if options.Built || len(options.Select)+len(options.Exclude) > 0 {
			return nil, errors.New("there are no tests among what is selected")
		}
		return nil, fmt.Errorf("%s has no tests", m.path)
	}
	t.job.Comment = "The tests of the dbt project " + m.Metadata.ProjectName + "."
	return t.job, nil
}

// Suggest prints a job from Read as a file. The checks that cannot be run are named in its comment, and in the error.
func Suggest(w io.Writer, j *job.Job) error {
	if j.Mistakes != nil {
		return j.Mistakes
	}
	shown, missing := *j, []error{}
	shown.Checks = nil
	for _, note := range j.Notes {
		shown.Comment += "\nNote: " + note.Message + "."
	}
	for _, check := range j.Checks {
		shown.Comment += fmt.Sprintf("\nLeft out: %s: %v.", check.ID, check.Refused)
		missing = append(missing, fmt.Errorf("left out %s: %w", check.ID, check.Refused))
	}
	return errors.Join(shown.Write(w), errors.Join(missing...))
}

// translator builds the job.
type translator struct {
	*project
	*manifest
	job        *job.Job
	connection string
	// sources has the source of each model so far, and meta what its meta.assay says.
	sources, meta map[*node]*job.Source
}

// connect also names the job. Each target has a name, and so a history, of its own.
func (t *translator) connect(options Options) error {
	name, targetName := t.Metadata.ProjectName, options.Target
	if options.Connection != "" {
		t.connection = t.job.Connect(name, options.Connection)
	} else {
		target, err := t.readTarget(options)
		if err != nil {
			return err
		}
		connection, err := target.connection(name)
		if err != nil {
			return err
		}
		t.job.Connections, t.connection, targetName = []*job.Connection{connection}, name, target.name
		if written := t.otherSchema(target.text("schema")); written != "" {
			problem := fmt.Sprintf("the manifest was written for the schema %s, which is not that of the target %s; run dbt with that target first", written, target.name)
			if options.Target != "" {
				return errors.New(problem)
			}
			t.note("", problem)
		}
	}
	t.job.ID = strings.TrimSuffix(name+"."+targetName, ".")
	return nil
}

func (t *translator) add(n *node) {
	switch {
	case n.ResourceType == "test":
		t.addTest(n)
	case n.ResourceType == "unit_test":
		t.refuse(n, n.UniqueID, errors.New("only dbt can run a unit test; run dbt test --select test_type:unit, and here add --exclude test_type:unit"))
	case n.hasRows():
		t.addMeta(n)
	}
}

// refuse adds a check that gives an error. It belongs to no source, as the lack of one may be the reason.
func (t *translator) refuse(n *node, id string, reason error) {
	t.job.Checks = append(t.job.Checks, &checks.Check{ID: id, Refused: reason, Scope: checks.Scope{Place: t.place(n)}})
}

func (t *translator) note(source, message string) {
	if note := (result.Note{Source: source, Message: message}); !slices.Contains(t.job.Notes, note) {
		t.job.Notes = append(t.job.Notes, note)
	}
}

// place is the file in which a node's tests are written.
func (t *translator) place(n *node) checks.Place {
	file := cmp.Or(n.patchFile(), n.file())
	if n.PackageName != t.Metadata.ProjectName {
		return checks.Place{File: n.PackageName + "://" + file}
	}
	return checks.Place{File: filepath.Join(t.job.Dir, file)}
}
