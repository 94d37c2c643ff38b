package dbt

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/assay-dq/assay/metrics/spelling"
)

// project is what dbt_project.yml and dbt's environment variables say.
type project struct {
	dir, artifacts string
	settings       settings
	// warningsFail says that dbt is set to treat a test's warning as a failure.
	warningsFail bool
}

// environment reads one of dbt's variables, under its newer name or its older.
func environment(name string) string {
	return cmp.Or(os.Getenv("DBT_ENGINE_"+name), os.Getenv("DBT_"+name))
}

func readProject(dir string, options Options) (*project, error) {
	s, err := readSettings(filepath.Join(dir, "dbt_project.yml"))
	switch missing := errors.Is(err, os.ErrNotExist); {
	case missing && options.Connection == "" && dir != "." && len(options.Select)+len(options.Exclude) > 0:
		return nil, fmt.Errorf("there is no %s; if %s is a selector, put it in one pair of quotes with the one before it", s.file, dir)
	case missing && options.Connection == "":
		return nil, fmt.Errorf("there is no %s; name the folder of a dbt project", s.file)
	case !missing && err != nil:
		return nil, err
	}
	p := &project{dir: dir, settings: s, artifacts: cmp.Or(options.TargetPath, environment("TARGET_PATH"), s.text("target-path"), "target")}
	if !filepath.IsAbs(p.artifacts) {
		p.artifacts = filepath.Join(dir, p.artifacts)
	}
	p.warningsFail, err = warningsFail(s.table("flags"))
	return p, errors.Join(err, s.err())
}

func warningsFail(flags settings) (bool, error) {
	always, options := flags.flag("warn_error", false), flags.table("warn_error_options")
	if text := environment("WARN_ERROR"); text != "" {
		always = truths[strings.ToLower(text)]
	}
	if text := environment("WARN_ERROR_OPTIONS"); text != "" {
		var err error
		if options, err = parseSettings("DBT_WARN_ERROR_OPTIONS", []byte(text)); err != nil {
			return false, err
		}
	}
	const event = "LogTestResult"
	errs := slices.Concat(options.list("error"), options.list("include"))
	spared := slices.Concat(options.list("warn"), options.list("exclude"), options.list("silence"))
	listed := slices.ContainsFunc(errs, func(name string) bool { return name == event || name == "all" || name == "*" })
	return always || listed && !slices.Contains(spared, event), nil
}

// target is one of a profile's outputs.
type target struct {
	settings
	name string
}

func (p *project) readTarget(options Options) (target, error) {
	profiles, err := p.readProfiles(options)
	if err != nil {
		return target{}, err
	}
	name := environment("PROFILE")
	if name == "" {
		name = p.settings.required("profile")
	}
	if err := p.settings.err(); err != nil {
		return target{}, err
	}
	if profiles.node(name) == nil {
		return target{}, fmt.Errorf("%s has no profile %q%s", profiles.file, name, spelling.Hint(name, profiles.keys()))
	}
	profile := profiles.table(name)
	outputs, chosen := profile.table("outputs"), cmp.Or(options.Target, environment("TARGET"))
	if chosen == "" {
		chosen = cmp.Or(profile.text("target"), "default")
	}
	if outputs.node(chosen) == nil && outputs.err() == nil {
		profile.fail("outputs", "the profile %s has no target %q%s", name, chosen, spelling.Hint(chosen, outputs.keys()))
	}
	return target{outputs.table(chosen), chosen}, outputs.err()
}

func (p *project) readProfiles(options Options) (settings, error) {
	dirs := []string{cmp.Or(options.ProfilesDir, environment("PROFILES_DIR"))}
	if dirs[0] == "" {
		dirs = slices.Compact([]string{filepath.Clean(p.dir), "."})
		if home, err := os.UserHomeDir(); err == nil {
			dirs = append(dirs, filepath.Join(home, ".dbt"))
		}
	}
	for _, dir := range dirs {
		if profiles, err := readSettings(filepath.Join(dir, "profiles.yml")); !errors.Is(err, os.ErrNotExist) {
			return profiles, err
		}
	}
	return settings{}, fmt.Errorf("there is no profiles.yml in %s; name its folder with --profiles-dir, or give a URL with --connection", strings.Join(dirs, " or "))
}
