package result

import (
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// AddErrors adds the problems that no metric or check reports already, in the order of their lines.
func (j *Job) AddErrors(problems ...string) {
	reported := map[string]bool{}
	for _, problem := range j.Problems() {
		reported[problem.Message] = true
	}
	for _, problem := range problems {
		if !reported[problem] {
			j.Errors = append(j.Errors, problem)
		}
	}
	slices.SortStableFunc(j.Errors, func(a, b string) int { return lineOf(a) - lineOf(b) })
}

var placeShape = regexp.MustCompile(`^[^\s]*?:(\d+): `)

func lineOf(problem string) int {
	if place := placeShape.FindStringSubmatch(problem); place != nil {
		line, _ := strconv.Atoi(place[1]) // a number too large only sorts oddly
		return line
	}
	return 0
}

// Problem is one error, with the metrics and checks that it stopped.
type Problem struct {
	Message string
	Stopped []string
}

// Problems lists each different error once.
func (j *Job) Problems() (problems []Problem) {
	position := map[string]int{}
	add := func(messages, source, id string) {
		for message := range strings.SplitSeq(messages, "\n") {
			if _, known := position[message]; !known {
				position[message], problems = len(problems), append(problems, Problem{Message: message})
			}
			if p := &problems[position[message]]; id != "" {
				p.Stopped = append(p.Stopped, strings.TrimPrefix(source+": "+id, ": "))
			}
		}
	}
	for _, message := range j.Errors {
		add(message, "", "")
	}
	for _, m := range j.Metrics {
		if m.Error != nil && !m.Inline {
			add(*m.Error, m.Source, m.ID)
		}
	}
	for _, c := range j.Verdicts() {
		if c.Status == Error {
			add(c.Message, c.Source, c.ID)
		}
	}
	slices.SortStableFunc(problems, func(a, b Problem) int { return lineOf(a.Message) - lineOf(b.Message) })
	return problems
}
