package job

import (
	"strings"
	"testing"
)

// A text is refused with its file's name, or read with each source on a line that names it.
func FuzzParse(f *testing.F) {
	for _, text := range manualsJobs(f) {
		f.Add(text)
	}
	f.Add("a = '''\n[sources.x]'''\nb = \"\"\"\\\"\"\"\n\"\"\"\"\n[[c]]\nd = 1979-05-27 07:32:00.5 # [\n['sources' . y]\n[sources]\nz = { csv.skip = 1 }")
	f.Fuzz(func(t *testing.T, text string) {
		j, err := Parse("job.toml", text)
		if err != nil {
			if !strings.HasPrefix(err.Error(), "job.toml") {
				t.Errorf("%v has no place", err)
			}
			return
		}
		_ = j.Validate() // it may object, but not panic
		lines := strings.Split("\n"+text, "\n")
		for _, s := range j.Sources {
			if line := lines[s.Place.Line]; !strings.Contains(line, s.Name) && !strings.Contains(text, `\`) {
				t.Errorf("source %q is placed on line %d, which is %q", s.Name, s.Place.Line, line)
			}
		}
	})
}
