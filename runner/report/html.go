package report

import (
	"crypto/sha256"
	"embed"
	"encoding/base64"
	"fmt"
	"html/template"
	"io"
	"math"
	"slices"
	"strings"
	"sync"

	"github.com/assay-dq/assay/checks/result"
	"github.com/assay-dq/assay/metrics"
)

//go:embed assets
var assets embed.FS

// HistoryPoints is how many earlier runs a check's chart shows.
const HistoryPoints = 30

func asset(name string) string {
	text, _ := assets.ReadFile("assets/" + name) // they are embedded
	return string(text)
}

var pageTemplate = sync.OnceValue(func() *template.Template {
	script := asset("report.js")
	digest := sha256.Sum256([]byte(script))
	return template.Must(template.New("").Funcs(template.FuncMap{
		"style":  func() template.CSS { return template.CSS(asset("report.css") + asset("profile.css")) },
		"script": func() template.JS { return template.JS(script) },
		// Nothing but this script may run, and nothing may be fetched.
		"policy": func() string {
			return "default-src 'none'; style-src 'unsafe-inline'; script-src 'sha256-" + base64.StdEncoding.EncodeToString(digest[:]) + "'"
		},
		"plain": Printable, "when": when, "tally": Tally, "seconds": seconds, "name": checkName, "rows": rowGrid, "chart": chart,
		"attention": needsAttention, "percent": percent,
		"width": func(bar float64) string { return fmt.Sprintf("%.0f", 100*math.Abs(bar)) },
	}).Parse(asset("report.html") + asset("profile.html")))
})

// jobPage is a result as the template wants it.
type jobPage struct {
	*result.Job
	Counts  []statusCount
	Sources []string
	// Batches are the checks, in runs that a browser can lay out when they come into view.
	Batches  [][]result.Check
	Overview []grid
	Parts    []part
	Values   grid
	Profile  *profilePage
	// numbers has the place of each statement on the page, by its SQL.
	numbers map[string]int
}

type statusCount struct {
	Status result.Status
	Count  int
	Label  string
}

// Statement returns the number of a statement on the page.
func (p jobPage) Statement(sql string) int { return p.numbers[sql] }

// HTML writes one page that needs no other file.
func HTML(w io.Writer, jobs []*result.Job) error {
	statements := 0
	return pageTemplate().Execute(w, metrics.Map(jobs, func(j *result.Job) jobPage {
		p := jobPage{Job: j, Parts: parts(j), Values: metricGrid(shownMetrics(j)), Profile: newProfilePage(j), numbers: map[string]int{}}
		p.Batches, p.Overview = slices.Collect(slices.Chunk(sortedChecks(j.Checks), 100)), overview(p.Parts)
		p.Sources = slices.Compact(slices.Sorted(slices.Values(metrics.Map(j.Checks, func(c result.Check) string { return c.Source }))))
		for _, status := range result.Statuses {
			if n := j.Count(status); n > 0 {
				p.Counts = append(p.Counts, statusCount{status, n, pastTenses[status]})
			}
		}
		for _, q := range j.Queries {
			statements++
			p.numbers[q.SQL] = statements
		}
		return p
	}))
}

// chart draws a check's values up to this run, with a dot on each that needed attention. It prints only numbers and statuses.
func chart(c result.Check) template.HTML {
	const width, height, margin = 132, 28, 4
	points := append(slices.Clone(c.History), result.Point{Value: c.Value, Status: c.Status})
	numbers := metrics.Map(points, func(p result.Point) float64 { return p.Value.Float() })
	low, high := extent(numbers)
	if len(points) < 2 || low > high {
		return ""
	}
	var line, dots strings.Builder
	for i, number := range numbers {
		share := 0.5
		if high > low && !math.IsNaN(number) {
			share = max(0, min((number-low)/(high-low), 1))
		}
		x, y := margin+(width-2*margin)*i/(len(points)-1), height-margin-int(math.Round((height-2*margin)*share))
		if !math.IsNaN(number) {
			fmt.Fprintf(&line, "%d,%d ", x, y)
		}
		if status := points[i].Status; slices.Contains(result.Statuses, status) && (needsAttention(status) || i == len(points)-1) {
			fmt.Fprintf(&dots, `<circle class="%s" cx="%d" cy="%d" r="2.6"/>`, status, x, y)
		}
	}
	return template.HTML(fmt.Sprintf(`<svg viewBox="0 0 %d %d" role="img"><title>The last %d runs: %g to %g</title><polyline points="%s"/>%s</svg>`,
		width, height, len(points), low, high, line.String(), dots.String()))
}
