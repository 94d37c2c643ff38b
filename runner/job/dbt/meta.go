package dbt

import (
	"errors"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/assay-dq/assay/runner/job"
)

// assayMeta returns what is under meta.assay, which may be a config or a property.
func assayMeta(config, meta map[string]any) any {
	if configured, _ := config["meta"].(map[string]any); configured["assay"] != nil {
		return configured["assay"]
	}
	return meta["assay"]
}

// addMeta adds the checks under a model's meta.assay.
func (t *translator) addMeta(n *node) {
	for _, name := range slices.Sorted(maps.Keys(n.Columns)) {
		if column := n.Columns[name]; assayMeta(column.Config, column.Meta) != nil {
			t.mistake(t.place(n).Errorf("the column %s of %s has a meta.assay; move it to the model", name, n.Name))
		}
	}
	if assayMeta(n.Config, n.Meta) == nil {
		return
	}
	s, err := t.define(n)
	if err != nil {
		t.refuse(n, n.UniqueID, err)
		return
	}
	own := t.meta[n]
	s.Checks = append(s.Checks, own.Checks...)
	for _, check := range own.Checks {
		t.defineMentioned(check.Expect, check.WarnUnless, check.Value)
	}
}

func (t *translator) mistake(err error) { t.job.Mistakes = errors.Join(t.job.Mistakes, err) }

// define adds a model's source with all of its meta.assay but the checks, which are run only if it is selected.
func (t *translator) define(n *node) (*job.Source, error) {
	s, err := t.source(n)
	tree := assayMeta(n.Config, n.Meta)
	if err != nil || tree == nil || t.meta[n] != nil {
		return s, err
	}
	own := &job.Source{}
	t.meta[n] = own
	t.mistake(own.Decode(t.place(n).File, "meta.assay of "+n.Name, plain(tree)))
	for _, key := range slices.Sorted(maps.Keys(own.Place.Keys)) {
		if slices.Contains([]string{"connection", "table", "tables", "query", "file", "from", "csv", "exclude", "if_missing_column", "unmerged", "where"}, key) {
			t.mistake(own.Place.Errorf("meta.assay of %s cannot have %s, as it is about the model's own rows; a metric or check may have a where", n.Name, key))
		}
	}
	s.Description, s.Key, s.Timezone, s.Samples, s.MaxSegments = own.Description, own.Key, own.Timezone, own.Samples, own.MaxSegments
	s.Columns, s.Metrics = append(s.Columns, own.Columns...), own.Metrics
	for _, metric := range own.Metrics {
		t.defineMentioned(metric.Value)
	}
	return s, nil
}

var qualifierOrText = regexp.MustCompile(`'[^']*'|(` + identifierShape + `)\s*\.`)

// defineMentioned adds the models that expressions name, as in customers.row_count().
func (t *translator) defineMentioned(expressions ...string) {
	for _, match := range qualifierOrText.FindAllStringSubmatch(strings.Join(expressions, " "), -1) {
		i := slices.IndexFunc(t.sorted, func(n *node) bool {
			return match[1] != "" && n.hasRows() && strings.EqualFold(n.label, t.unquote(match[1]))
		})
		if i < 0 {
			continue
		}
		if _, err := t.define(t.sorted[i]); err != nil {
			t.note(t.sorted[i].label, err.Error()) // what names it fails for want of the source
		}
	}
}
