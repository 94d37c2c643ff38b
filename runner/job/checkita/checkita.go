// Package checkita translates a Checkita job. Each part of it either means the same in the result, or is named as a problem.
package checkita

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"github.com/assay-dq/assay/checks"
	"github.com/assay-dq/assay/metrics"
	"github.com/assay-dq/assay/runner/job"
	"github.com/assay-dq/assay/runner/job/checkita/hocon"
)

// Options stand for what Checkita takes from its command line and its application settings.
type Options struct {
	// Vars fill in substitutions. Those that stay unset become the job's variables.
	Vars map[string]string
	// DateFormat is that of ${referenceDate}. The default is DefaultDateFormat.
	DateFormat string
	// OnlyCritical makes warnings of the checks that lack isCritical.
	OnlyCritical bool
}

// translation is a job on its way from Checkita to Assay.
type translation struct {
	Options
	job      *job.Job
	problems []problem
	// variables are those that the job needs at run time.
	variables   map[string]bool
	usesHistory bool

	connections registry[connection]
	schemas     registry[schema]
	sources     registry[source]
	metrics     registry[metric]
	checks      registry[check]
	// inspected has the sources of which more is used than some columns by name.
	inspected map[string]bool
	// textColumns has, in lower case, the columns whose text some metric reads.
	textColumns map[string]bool
}

type problem struct {
	place checks.Place
	text  string
}

// Import reads a job file. If there is a job as well as an error, the job lacks what the error lists.
func Import(path string, options Options) (*job.Job, error) {
	t := &translation{Options: options, job: &job.Job{}, variables: map[string]bool{}}
	if err := t.checkDateFormat(); err != nil {
		return nil, err
	}
	root, err := hocon.Load(path, t.outside)
	if err != nil {
		return nil, err
	}
	config := root.Fields["jobConfig"]
	if config == nil || config.Kind != hocon.Object {
		return nil, fmt.Errorf("%s has no jobConfig { ... }, so it is not a job of Checkita 1.0 or later", path)
	}
	t.translate(t.entry("jobConfig", config))

	slices.SortStableFunc(t.problems, func(a, b problem) int {
		return cmp.Or(cmp.Compare(a.place.File, b.place.File), a.place.Line-b.place.Line)
	})
	t.job.Comment = t.heading(path)
	return t.job, errors.Join(metrics.Map(t.problems, func(p problem) error { return p.place.Errorf("%s", p.text) })...)
}

func (t *translation) translate(config *entry) {
	t.job.ID, t.job.Description, t.job.Metadata = config.constant("jobId"), shown(config.optional("jobDescription")), config.metadata("jobMetadata")
	t.connections.init("connection", t.connection)
	t.schemas.init("schema", t.schema)
	t.sources.init("source", t.source)
	t.metrics.init("metric", t.metric)
	t.checks.init("check", t.check)

	t.connections.addGroups(config.section("connections"))
	t.schemas.add(config, "schemas")
	t.sources.addGroups(config.section("sources"))
	t.sources.add(config, "virtualSources")
	t.checks.addGroups(config.section("loadChecks"))

	allMetrics := config.section("metrics")
	t.metrics.addGroups(allMetrics.section("regular"))
	t.metrics.add(allMetrics, "composed")
	t.metrics.add(allMetrics, "trend")

	allChecks := config.section("checks")
	t.checks.addGroups(allChecks.section("snapshot"))
	t.checks.addGroups(allChecks.section("trend"))
	t.checks.add(allChecks, "expression")

	t.survey()
	t.connections.buildAll()
	t.sources.buildAll()
	t.metrics.buildAll()
	t.checks.buildAll()
	t.refuseOutputs(config)
	t.problems = append(t.problems, config.mistakes()...)
	if len(t.problems)+len(t.metrics.order)+len(t.checks.order) == 0 {
		t.report(config.Place, "the job has no metrics and no checks")
	}
}

func (t *translation) refuseOutputs(config *entry) {
	for _, key := range []string{"streams", "virtualStreams"} {
		if v := config.get(key); v != nil && len(v.Items)+len(v.Keys) > 0 {
			t.report(v.Place, "%s are left out: Assay does not read streams", key)
		}
	}
	const notify = "add a [[notify]] with your mail server or webhook"
	remedies := map[string]string{"results": "use --report, or query the store", "errorCollection": "use --failing-rows", "summary": notify, "checkAlerts": notify}
	targets := config.section("targets")
	for _, key := range slices.Sorted(maps.Keys(remedies)) {
		if v := targets.get(key); v != nil {
			t.report(v.Place, "target %s is left out: %s", key, remedies[key])
		}
	}
}

func (t *translation) report(at checks.Place, format string, args ...any) {
	t.problems = append(t.problems, problem{at, shown(fmt.Sprintf(format, args...))})
}

// heading says what the job needs, and keeps the problems with it, so that it is not taken for complete.
func (t *translation) heading(path string) string {
	lines := []string{"Imported from the Checkita job " + filepath.Base(path) + "."}
	if len(t.problems) > 0 {
		lines = append(lines, "It is INCOMPLETE:")
	}
	for _, p := range t.problems {
		lines = append(lines, fmt.Sprintf("  %s:%d: %s", filepath.Base(p.place.File), p.place.Line, p.text))
	}
	ownHistory := ""
	if t.usesHistory {
		ownHistory = " Each value has a history of its own, so for a date write ${reference_date} in its place."
	}
	for _, name := range slices.Sorted(maps.Keys(t.variables)) {
		if name == referenceDate {
			lines = append(lines, "Checkita's referenceDate is taken to have the format "+t.DateFormat+".")
		} else {
			lines = append(lines, "Run it with --var "+name+"=..."+ownHistory)
		}
	}
	if t.job.Comment != "" {
		lines = append(lines, t.job.Comment)
	}
	return strings.Join(lines, "\n")
}
