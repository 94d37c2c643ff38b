package dbt

import (
	"fmt"
	"maps"
	"slices"
)

// built returns what a run_results.json shows as built, with its tests.
func (m *manifest) built(path string) (set, error) {
	var artifact struct {
		Args    struct{ Which string }
		Results []struct {
			UniqueID string `json:"unique_id"`
			Status   string
		}
	}
	if err := readArtifact(path, &artifact); err != nil {
		return nil, err
	}
	// Other commands overwrite the file too, and dbt compile calls every model a success.
	if which := artifact.Args.Which; !slices.Contains([]string{"", "run", "build", "seed", "snapshot", "clone", "retry"}, which) {
		return nil, fmt.Errorf("%s is from dbt %s, which builds nothing; copy the file before that command, and pass the copy as --run-results", path, which)
	}
	succeeded := map[string]bool{}
	for _, r := range artifact.Results {
		succeeded[r.UniqueID] = r.Status == "success" || r.Status == "partial success"
	}
	built := m.those(func(n *node) bool { return n.hasRows() && succeeded[n.UniqueID] })
	if len(built) == 0 {
		return nil, fmt.Errorf("%s shows no model, seed or snapshot as built", path)
	}
	// An ephemeral model is never listed. It counts as built with what it reads, or is part of.
	ephemeral := func(nodes []*node) []*node {
		return slices.DeleteFunc(slices.Clone(nodes), func(n *node) bool { return !n.isEphemeral() })
	}
	inlined := reach(built, func(n *node) []*node { return ephemeral(n.parents) }, "")
	maps.Copy(inlined, reach(built, func(n *node) []*node { return ephemeral(n.children) }, ""))
	return withTests(inlined), nil
}
