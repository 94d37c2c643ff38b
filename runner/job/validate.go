package job

import (
	"errors"
	"reflect"
	"strings"

	"github.com/assay-dq/assay/checks"
)

// Validate returns the job's Mistakes, and those in how its parts fit together.
func (j *Job) Validate() error {
	mistakes := []error{j.Mistakes, duplicateIDs(j.Checks)}
	work := len(j.Checks) + len(j.Comparisons) + len(j.Diffs)
	for _, d := range j.Diffs {
		if d.Baseline == "" {
			mistakes = append(mistakes, d.Place.Errorf("a diff needs the key baseline"))
		}
	}
	for _, s := range j.Sources {
		work += len(s.Checks) + len(s.Metrics) + len(s.Expressions)
		mistakes = append(mistakes, s.Validate(), duplicateIDs(s.Checks))
	}
	for _, target := range j.Notify {
		mistakes = append(mistakes, target.Validate())
	}
	if work == 0 && j.Mistakes == nil {
		mistakes = append(mistakes, j.Place.Errorf(`the job has no metrics and no checks; add a source such as [sources.trips] with table = "trips" and checks = ["row_count() > 0"]`))
	}
	return errors.Join(mistakes...)
}

// Origins lists which of table, tables, query, file and from the source has.
func (s *Source) Origins() (keys []string) {
	for i, value := range []string{s.Table, strings.Join(s.Tables, ""), s.Query, s.File, s.From} {
		if value != "" {
			keys = append(keys, []string{"table", "tables", "query", "file", "from"}[i])
		}
	}
	return keys
}

// Validate checks that the source's keys go together.
func (s *Source) Validate() error {
	switch origins := s.Origins(); {
	case len(origins) == 0:
		return s.Place.Errorf("source %s needs one of table, tables, query, file or from", s.Name)
	case len(origins) > 1:
		return s.Place.At(origins[1]).Errorf("source %s has %s; keep one", s.Name, strings.Join(origins, " and "))
	case s.From != "" && s.Connection != "":
		return s.Place.At("connection").Errorf("source %s has its parent's connection; leave connection out", s.Name)
	case len(s.Tables) == 0 && len(s.Exclude) > 0:
		return s.Place.At("exclude").Errorf("source %s has no tables, so exclude does not apply", s.Name)
	case len(s.Tables) == 0 && s.IfMissingColumn != "":
		return s.Place.At("if_missing_column").Errorf("source %s has no tables, so if_missing_column does not apply", s.Name)
	case s.Unmerged && s.Table == "" && len(s.Tables) == 0:
		return s.Place.At("unmerged").Errorf("source %s is not a table, so unmerged does not apply", s.Name)
	case s.File == "" && !reflect.ValueOf(s.CSV).IsZero():
		return s.Place.At("csv").Errorf("source %s is not a file, so csv does not apply", s.Name)
	}
	return nil
}

func duplicateIDs(list []*checks.Check) error {
	var mistakes []error
	first := map[string]*checks.Check{}
	for _, check := range list {
		if other, taken := first[check.ID]; taken && check.ID != "" {
			mistakes = append(mistakes, check.Place.At("id").Errorf("the id %q is taken by the check on line %d", check.ID, other.Place.Line))
		} else {
			first[check.ID] = check
		}
	}
	return errors.Join(mistakes...)
}
