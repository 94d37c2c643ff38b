package report

import (
	"fmt"
	"io"
	"strings"

	"github.com/assay-dq/assay/checks/result"
)

// Plan writes the planned statements as an SQL script, with what each serves and why as comments.
func (t Terminal) Plan(w io.Writer, j *result.Job) error {
	p := &page{Terminal: t}
	var sources []string
	statements, scans := map[string]int{}, map[string]int{}
	for _, q := range j.Queries {
		if q.Scans == 0 {
			continue
		}
		if statements[q.Source] == 0 {
			sources = append(sources, q.Source)
		}
		statements[q.Source]++
		scans[q.Source] += q.Scans
		p.gap()
		p.line(cell{text: fmt.Sprintf("-- %s, statement %d: %s", q.Source, statements[q.Source], q.Purpose), style: bold})
		p.comment("serves: ", q.Metrics)
		for _, choice := range q.Choices {
			p.line(cell{text: "-- " + choice, style: dim})
		}
		for line := range strings.SplitSeq(q.SQL+";", "\n") {
			p.line(cell{text: strings.ReplaceAll(line, "\t", " ")})
		}
	}
	p.gap()
	for _, source := range sources {
		p.line(cell{text: fmt.Sprintf("-- %s: %s, %s", source, result.Plural(statements[source], "statement"), result.Plural(scans[source], "scan")), style: bold})
	}
	if len(sources) == 0 && j.Status != result.Error {
		p.line(cell{text: "-- No statement is needed: the schemas answer everything."})
	}
	return p.flush(w)
}

// comment writes a list over as many lines as it needs.
func (p *page) comment(title string, items []string) {
	const width = 100
	line := "-- " + title
	for i, item := range items {
		if item = shorten(item); i < len(items)-1 {
			item += ", "
		}
		if i > 0 && len(line)+len(item) > width {
			p.line(cell{text: strings.TrimRight(line, " "), style: dim})
			line = "--" + strings.Repeat(" ", len(title)+1)
		}
		line += item
	}
	p.line(cell{text: line, style: dim})
}
