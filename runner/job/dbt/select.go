package dbt

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/assay-dq/assay/metrics"
	"github.com/assay-dq/assay/metrics/spelling"
)

// set is some nodes.
type set map[*node]bool

func (s set) keep(wanted func(*node) bool) set {
	maps.DeleteFunc(s, func(n *node, _ bool) bool { return !wanted(n) })
	return s
}

func (m *manifest) those(wanted func(*node) bool) set {
	found := set{}
	for _, n := range m.sorted {
		if wanted(n) {
			found[n] = true
		}
	}
	return found
}

// choose returns the nodes whose tests, or meta.assay, are to be run.
func (m *manifest) choose(options Options, runResults string) (set, error) {
	chosen := m.those(func(*node) bool { return true })
	if len(options.Select) > 0 {
		selected, err := m.union(options.Select)
		if err != nil {
			return nil, fmt.Errorf("--select: %w", err)
		}
		chosen = selected
	}
	if options.Built {
		built, err := m.built(runResults)
		if err != nil {
			return nil, fmt.Errorf("--built: %w", err)
		}
		chosen.keep(func(n *node) bool { return built[n] })
	}
	for _, selector := range strings.Fields(strings.Join(options.Exclude, " ")) {
		excluded, err := m.intersection(selector) // excluding nothing hides nothing
		if err != nil {
			return nil, fmt.Errorf("--exclude: %w", err)
		}
		chosen.keep(func(n *node) bool { return !excluded[n] })
	}
	return chosen, nil
}

func (m *manifest) union(selectors []string) (set, error) {
	all := set{}
	for _, selector := range strings.Fields(strings.Join(selectors, " ")) {
		found, err := m.intersection(selector)
		if err != nil {
			return nil, err
		}
		if len(found) == 0 {
			models := slices.DeleteFunc(slices.Clone(m.sorted), func(n *node) bool { return !n.hasRows() || n.SourceName != "" })
			hint := spelling.Hint(strings.Trim(selector, "+@"), metrics.Map(models, func(n *node) string { return n.Name }))
			if strings.Contains(selector, ",") {
				hint = "; a comma means that both must match, and a space that either may"
			} else if strings.ContainsAny(selector, ":/") {
				hint = ""
			}
			return nil, fmt.Errorf("%s matches nothing that is enabled%s", selector, hint)
		}
		maps.Copy(all, found)
	}
	return all, nil
}

func (m *manifest) intersection(selector string) (common set, err error) {
	for criterion := range strings.SplitSeq(selector, ",") {
		found, err := m.matching(criterion)
		if err != nil {
			return nil, err
		}
		common = found.keep(func(n *node) bool { return common == nil || common[n] })
	}
	return common, nil
}

var criterionShape = regexp.MustCompile(`^(@)?((\d*)\+)?(?:([\w.]+):)?(.*?)(\+(\d*))?$`)

// matching returns the nodes of one criterion, such as 2+tag:nightly, with their tests.
func (m *manifest) matching(criterion string) (set, error) {
	parts := criterionShape.FindStringSubmatch(criterion)
	withAncestry, up, upDepth, method, value, down, downDepth := parts[1] != "", parts[2] != "", parts[3], parts[4], parts[5], parts[6] != "", parts[7]
	matches, err := m.method(method, value)
	if err != nil {
		return nil, err
	}
	named := m.those(matches)
	found := maps.Clone(named)
	parents, children := func(n *node) []*node { return n.parents }, func(n *node) []*node { return n.children }
	if withAncestry {
		maps.Copy(found, reach(reach(named, children, ""), parents, ""))
	}
	if up {
		maps.Copy(found, reach(named, parents, upDepth))
	}
	if down {
		maps.Copy(found, reach(named, children, downDepth))
	}
	return withTests(found), nil
}

// reach returns some nodes, and those within that many steps of them. No depth means any.
func reach(from set, step func(*node) []*node, depth string) set {
	found, frontier := maps.Clone(from), slices.Collect(maps.Keys(from))
	for left, err := strconv.Atoi(depth); len(frontier) > 0 && (err != nil || left > 0); left-- {
		next := slices.Concat(metrics.Map(frontier, step)...)
		frontier = nil
		for _, n := range next {
			if !found[n] {
				found[n], frontier = true, append(frontier, n)
			}
		}
	}
	return found
}

// withTests adds each test that has any of its parents among the nodes, which dbt calls eager selection.
func withTests(nodes set) set {
	return reach(nodes, func(n *node) []*node {
		return slices.DeleteFunc(slices.Clone(n.children), func(child *node) bool { return !child.isTest() })
	}, "1")
}

func (m *manifest) method(name, value string) (func(*node) bool, error) {
	switch {
	case value == "":
		return nil, errors.New("a selector needs a name, as in orders+ or tag:nightly")
	case name == "" && strings.Contains(value, "/"):
		name = "path"
	case name == "" && slices.Contains([]string{".sql", ".py", ".csv"}, strings.ToLower(path.Ext(value))):
		name = "file"
	case name == "package" && value == "this":
		value = m.Metadata.ProjectName
	case strings.HasPrefix(name, "config."):
		return func(n *node) bool { return hasConfig(n, strings.Split(name, ".")[1:], value) }, nil
	}
	matches, known := methods[cmp.Or(name, "fqn")]
	if !known {
		return nil, fmt.Errorf("there is no method %s: here; choose from config.KEY, %s, or pass on the names that dbt ls prints",
			name, strings.Join(slices.Sorted(maps.Keys(methods)), ", "))
	}
	return func(n *node) bool { return matches(n, value) }, nil
}

var methods = map[string]func(n *node, value string) bool{
	"fqn": func(n *node, value string) bool {
		_, inPackage, _ := strings.Cut(n.dotted, ".")
		return n.ResourceType != "source" && (isNamed(n, value) || fitsFQN(n.dotted, value) || fitsFQN(inPackage, value))
	},
	"tag": func(n *node, value string) bool {
		return slices.ContainsFunc(n.Tags, func(tag string) bool { return fits(tag, value) })
	},
	"path": func(n *node, value string) bool {
		pattern := strings.Split(path.Clean(value), "/")
		return fitsPath(strings.Split(n.file(), "/"), pattern) || fits(n.patchFile(), path.Clean(value))
	},
	"file": func(n *node, value string) bool {
		name := path.Base(n.file())
		return fits(name, value) || fits(strings.TrimSuffix(name, path.Ext(name)), value)
	},
	"source": func(n *node, value string) bool {
		if !strings.Contains(value, ".") {
			value += ".*"
		}
		return n.ResourceType == "source" && fitsEnd(value, n.PackageName, n.SourceName, n.Name)
	},
	"exposure": func(n *node, value string) bool {
		return n.ResourceType == "exposure" && fitsEnd(value, n.PackageName, n.Name)
	},
	"package":       func(n *node, value string) bool { return fits(n.PackageName, value) },
	"group":         func(n *node, value string) bool { return n.setting("group") != "" && fits(n.setting("group"), value) },
	"resource_type": func(n *node, value string) bool { return n.ResourceType == value },
	"test_name": func(n *node, value string) bool {
		return n.TestMetadata != nil && fits(n.TestMetadata.Name, value) || n.ResourceType == "unit_test" && fits(n.Name, value)
	},
	"test_type": func(n *node, value string) bool {
		isData, isGeneric := n.ResourceType == "test", n.TestMetadata != nil
		return map[string]bool{"data": isData, "generic": isGeneric, "singular": isData && !isGeneric, "unit": n.ResourceType == "unit_test"}[value]
	},
}

// fits matches a shell pattern. A malformed one fits nothing.
func fits(name, pattern string) bool {
	matched, _ := path.Match(strings.ReplaceAll(pattern, "[!", "[^"), name)
	return matched
}

// fitsEnd matches the dotted parts of a pattern with the last of the names.
func fitsEnd(pattern string, names ...string) bool {
	parts := strings.Split(pattern, ".")
	return len(parts) <= len(names) && slices.EqualFunc(names[len(names)-len(parts):], parts, fits)
}

// fitsPath reports whether a pattern fits a file, or a folder above it.
func fitsPath(file, pattern []string) bool {
	switch {
	case len(pattern) == 0 || pattern[0] == ".":
		return true
	case len(file) == 0:
		return false
	case pattern[0] == "**":
		return fitsPath(file, pattern[1:]) || fitsPath(file[1:], pattern)
	}
	return fits(file[0], pattern[0]) && fitsPath(file[1:], pattern[1:])
}

// isNamed matches a node's own name, with or without its version.
func isNamed(n *node, value string) bool {
	if n.Version == nil || len(n.FQN) < 2 {
		return value == n.Name
	}
	parts := strings.Split(value, ".")
	return value == n.Name || strings.Join(n.FQN[len(n.FQN)-2:], "_") == strings.Join(parts[max(len(parts)-2, 0):], "_")
}

// fitsFQN matches a pattern with a whole dotted name, or other text with its first parts.
func fitsFQN(dotted, value string) bool {
	if strings.ContainsAny(value, "*?[]") {
		return strings.Count(value, ".") <= strings.Count(dotted, ".") && fits(dotted, value)
	}
	rest, starts := strings.CutPrefix(dotted, value)
	return starts && (rest == "" || rest[0] == '.')
}

func hasConfig(n *node, keys []string, wanted string) bool {
	var value any = n.Config
	for _, key := range keys {
		table, _ := value.(map[string]any)
		value = table[key]
	}
	items, isList := value.([]any)
	if !isList {
		items = []any{value}
	}
	return slices.ContainsFunc(items, func(item any) bool {
		if _, isFlag := item.(bool); isFlag || keys[0] == "severity" {
			return item != nil && strings.EqualFold(fmt.Sprint(item), wanted)
		}
		return item == wanted
	})
}
