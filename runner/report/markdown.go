package report

import (
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/assay-dq/assay/checks/result"
	"github.com/assay-dq/assay/metrics"
)

// code shows text as it is. Unlike escapes, a code span also keeps a site from making mentions and links of it.
func code(text string) string {
	if text == "" {
		return ""
	}
	fence := "`"
	for strings.Contains(text, fence) {
		fence += "`"
	}
	if text = Printable(shorten(text)); len(fence) > 1 {
		text = " " + text + " "
	}
	return fence + text + fence
}

var markdownStatuses = map[result.Status]string{
	result.Pass: "✅ pass", result.Skip: "⏭️ skip", result.Warn: "⚠️ **warn**", result.Fail: "❌ **fail**", result.Error: "🛑 **error**",
}

// markdownGrid is short enough for a comment on a pull request.
func markdownGrid(out *strings.Builder, g grid) {
	const mostRows = 50
	if len(g.Rows) == 0 {
		return
	}
	line := func(cells []string) {
		out.WriteString("| " + strings.Join(metrics.Map(cells, strings.NewReplacer("|", `\|`).Replace), " | ") + " |\n")
	}
	out.WriteString("\n")
	line(metrics.Map(g.Columns, code))
	for i := range g.Columns {
		out.WriteString(map[bool]string{false: "|---", true: "|--:"}[g.Numeric(i)])
	}
	out.WriteString("|\n")
	for _, data := range g.Head(mostRows).Rows {
		line(metrics.Map(data, func(d datum) string {
			switch {
			case d.Status != "" && d.Text() == string(d.Status):
				return markdownStatuses[d.Status]
			case d.Numeric():
				return d.Text()
			}
			return code(d.Text())
		}))
	}
	if more := g.Beyond(mostRows); more != "" {
		out.WriteString("\n" + more + "\n")
	}
}

// Markdown writes what needs attention, and folds the rest away.
func Markdown(w io.Writer, jobs []*result.Job) error {
	var out strings.Builder
	folded := func(title string, g grid) {
		if len(g.Rows) > 0 {
			fmt.Fprintf(&out, "\n<details><summary>%s</summary>\n", title)
			markdownGrid(&out, g)
			out.WriteString("\n</details>\n")
		}
	}
	for _, j := range jobs {
		fmt.Fprintf(&out, "## %s %s\n\n%s, for %s UTC.\n", markdownStatuses[j.Status], code(j.Job), Tally(j), when(j.ReferenceTime))
		all := withErrors(j)
		markdownGrid(&out, checkGrid(slices.DeleteFunc(slices.Clone(all), func(c result.Check) bool { return !needsAttention(c.Status) })))
		for _, note := range allNotes(j) {
			fmt.Fprintf(&out, "\nNote on %s: %s\n", code(note.Source), code(note.Message))
		}
		var grids []grid
		if found := parts(j); len(found) == 1 {
			for _, line := range slices.Concat(found[0].Lines, found[0].Notes) {
				out.WriteString("\n- " + code(line) + "\n")
			}
			grids = found[0].Grids
		}
		for _, g := range append(grids, slices.DeleteFunc(profileGrids(j), func(g grid) bool { return g.Detail })...) {
			fmt.Fprintf(&out, "\n### %s\n", code(g.Title))
			markdownGrid(&out, g)
		}
		folded("Other checks", checkGrid(slices.DeleteFunc(all, func(c result.Check) bool { return needsAttention(c.Status) })))
		folded("Metrics", metricGrid(shownMetrics(j)))
		out.WriteString("\n")
	}
	_, err := io.WriteString(w, out.String())
	return err
}
