package dbt

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"os"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// manifest is the part of manifest.json that tests need.
type manifest struct {
	Metadata struct {
		SchemaVersion string `json:"dbt_schema_version"`
		ProjectName   string `json:"project_name"`
		AdapterType   string `json:"adapter_type"`
	}
	Nodes, Sources, Exposures map[string]*node
	UnitTests                 map[string]*node `json:"unit_tests"`
	Macros                    map[string]struct {
		Name        string
		PackageName string `json:"package_name"`
	}

	path string
	// sorted has the enabled nodes of all kinds.
	sorted []*node
	// replaced has the names of the macros, such as test_unique, that are not left to dbt and its adapter.
	replaced map[string]bool
}

// node is a model, seed, snapshot, source, exposure or test.
type node struct {
	UniqueID     string `json:"unique_id"`
	ResourceType string `json:"resource_type"`
	PackageName  string `json:"package_name"`
	SourceName   string `json:"source_name"`
	RelationName string `json:"relation_name"`
	OriginalPath string `json:"original_file_path"`
	PatchPath    string `json:"patch_path"`

	Name, Description, Schema string
	FQN, Tags                 []string
	Config, Meta              map[string]any
	Columns                   map[string]struct{ Config, Meta map[string]any }
	Version                   any
	LatestVersion             any `json:"latest_version"`

	RawCode      *string                          `json:"raw_code"`
	CompiledCode string                           `json:"compiled_code"`
	DependsOn    struct{ Nodes, Macros []string } `json:"depends_on"`
	TestMetadata *struct {
		Name, Namespace string
		Kwargs          map[string]any
	} `json:"test_metadata"`

	parents, children []*node
	// label names it in the job, and dotted is its FQN in one piece.
	label, dotted string
}

var manifestVersion = regexp.MustCompile(`/manifest/v(\d+)\.json$`)

// oldestManifest is that of dbt 1.6, the first to name its project.
const oldestManifest = 10

func readManifest(path string) (*manifest, error) {
	m := &manifest{path: path, replaced: map[string]bool{}}
	if err := readArtifact(path, m); err != nil {
		return nil, err
	}
	match := manifestVersion.FindStringSubmatch(m.Metadata.SchemaVersion)
	if match == nil {
		return nil, fmt.Errorf("%s is not a dbt manifest: its metadata has no manifest's dbt_schema_version", path)
	}
	if version, _ := strconv.Atoi(match[1]); version < oldestManifest {
		return nil, fmt.Errorf("%s is of version %d; Assay reads those from %d on, which dbt writes since 1.6", path, version, oldestManifest)
	}
	m.link()
	m.label()
	for _, macro := range m.Macros {
		adapter, name, dispatched := strings.Cut(macro.Name, "__")
		switch {
		case macro.PackageName == "dbt", macro.PackageName == "dbt_"+m.Metadata.AdapterType:
		case dispatched && (adapter == "default" || adapter == m.Metadata.AdapterType):
			m.replaced[name] = true
		case macro.PackageName == m.Metadata.ProjectName:
			m.replaced[macro.Name] = true
		}
	}
	return m, nil
}

// readArtifact keeps numbers as they are written, which is how dbt puts them into SQL.
func readArtifact(path string, into any) error {
	file, err := os.Open(path)
	if errors.Is(err, os.ErrNotExist) {
		return fmt.Errorf("there is no %s; dbt run writes it", path)
	} else if err != nil {
		return err
	}
	defer file.Close()
	decoder := json.NewDecoder(file)
	decoder.UseNumber()
	if err := decoder.Decode(into); err != nil {
		return fmt.Errorf("%s cannot be read: %w; run dbt again to write it anew", path, err)
	}
	return nil
}

// link joins the nodes that dbt would run. A test of a disabled model stays in the manifest, but is disabled itself.
func (m *manifest) link() {
	all := map[string]*node{}
	for _, kind := range []map[string]*node{m.Nodes, m.Sources, m.Exposures, m.UnitTests} {
		maps.Copy(all, kind)
	}
	maps.DeleteFunc(all, func(_ string, n *node) bool {
		return n == nil || n.Config["enabled"] == false || n.ResourceType == "test" && n.RawCode != nil && strings.TrimSpace(*n.RawCode) == ""
	})
	for _, id := range slices.Sorted(maps.Keys(all)) {
		n := all[id]
		n.UniqueID, n.dotted, m.sorted = id, strings.Join(n.FQN, "."), append(m.sorted, n)
		for _, id := range n.DependsOn.Nodes {
			if parent := all[id]; parent != nil {
				n.parents, parent.children = append(n.parents, parent), append(parent.children, n)
			}
		}
	}
}

// label names every node, selected or not, so that a selection never changes whose history is whose.
func (m *manifest) label() {
	taken := map[string]bool{}
	for _, own := range []bool{true, false} {
		for _, n := range m.sorted {
			if own != (n.hasRows() && n.PackageName == m.Metadata.ProjectName) {
				continue
			}
			if n.label = strings.TrimPrefix(n.SourceName+"."+n.Name, "."); n.Version != nil {
				n.label += fmt.Sprint("_v", n.Version)
			}
			if taken[strings.ToLower(n.label)] {
				n.label = n.UniqueID
			}
			taken[strings.ToLower(n.label)] = true
		}
	}
}

// otherSchema returns the schema that the manifest was written for, if it is sure that this is not the given one.
func (m *manifest) otherSchema(schema string) (written string) {
	if m.replaced["generate_schema_name"] || schema == "" {
		return ""
	}
	for _, n := range m.sorted {
		if n.ResourceType == "model" && n.PackageName == m.Metadata.ProjectName && n.Config["schema"] == nil {
			if strings.EqualFold(n.Schema, schema) {
				return ""
			}
			written = cmp.Or(written, n.Schema)
		}
	}
	return written
}

func (n *node) hasRows() bool {
	return slices.Contains([]string{"model", "seed", "snapshot", "source"}, n.ResourceType)
}

func (n *node) isTest() bool { return n.ResourceType == "test" || n.ResourceType == "unit_test" }

func (n *node) isEphemeral() bool { return n.setting("materialized") == "ephemeral" }

// setting returns a config as text; "" if it is not set.
func (n *node) setting(name string) string {
	if n.Config[name] == nil {
		return ""
	}
	return fmt.Sprint(n.Config[name])
}

// file has slashes, even if dbt ran on Windows.
func (n *node) file() string { return strings.ReplaceAll(n.OriginalPath, `\`, "/") }

// patchFile is the YAML file that describes a model, if there is one.
func (n *node) patchFile() string {
	_, file, _ := strings.Cut(n.PatchPath, "://")
	return strings.ReplaceAll(file, `\`, "/")
}

var (
	referenceCall = regexp.MustCompile(`^\s*(?:\{\{)?\s*(?:get_where_subquery\()?(ref|source)\s*\(([^()]*)\)\)?\s*(?:\}\})?\s*$`)
	callArgument  = regexp.MustCompile(`^\s*(?:(v|version)\s*=\s*)?(?:'([^']*)'|"([^"]*)"|([\d.]+))\s*$`)
)

// referenced returns the parent that a call of ref or source with constant arguments means, or nil.
func (n *node) referenced(text string) *node {
	call := referenceCall.FindStringSubmatch(text)
	if call == nil {
		return nil
	}
	var names []string
	var version string
	for text := range strings.SplitSeq(call[2], ",") {
		switch argument := callArgument.FindStringSubmatch(text); {
		case argument == nil:
			return nil
		case argument[1] != "":
			version = cmp.Or(argument[2:]...)
		default:
			names = append(names, cmp.Or(argument[2:]...))
		}
	}
	found := slices.DeleteFunc(slices.Clone(n.parents), func(p *node) bool {
		if call[1] == "source" {
			return !slices.Equal(names, []string{p.SourceName, p.Name})
		}
		named := slices.Equal(names, []string{p.Name}) || slices.Equal(names, []string{p.PackageName, p.Name})
		return p.ResourceType == "source" || !named || fmt.Sprint(p.Version) != cmp.Or(version, fmt.Sprint(p.LatestVersion))
	})
	if found = slices.Compact(found); len(found) != 1 {
		return nil
	}
	return found[0]
}

// plain turns JSON into what a TOML file would give: int64 or float64 for numbers, and no nulls.
func plain(value any) any {
	switch value := value.(type) {
	case json.Number:
		if n, err := value.Int64(); err == nil {
			return n
		}
		f, _ := value.Float64() // too large a number is infinite
		return f
	case []any:
		list := []any{}
		for _, item := range value {
			if item != nil {
				list = append(list, plain(item))
			}
		}
		return list
	case map[string]any:
		table := map[string]any{}
		for key, item := range value {
			if item != nil {
				table[key] = plain(item)
			}
		}
		return table
	}
	return value
}
