package hocon

import (
	"maps"
	"slices"
	"strings"
)

// resolver makes the substitutions. A nil value is an optional substitution that found nothing.
type resolver struct {
	root    *node
	outside Outside
	// looped says that a look-up met a node that is itself being resolved.
	looped bool
	work   int
	err    error
}

func (r *resolver) fail(n *node, format string, args ...any) {
	if r.err == nil {
		r.err = n.place.Errorf(format, args...)
	}
}

// charge reports whether there is room for that much more work.
func (r *resolver) charge(n *node, work int) bool {
	if r.work += work; r.work > maxExpansion {
		r.fail(n, "substitutions make the job larger than %d MB", maxExpansion>>20)
	}
	return r.err == nil
}

// overhead is what a value costs beside its text.
const overhead = 16

func (r *resolver) resolve(n *node) *Value {
	if n.resolved || r.err != nil {
		return n.value
	}
	n.busy = true
	v := &Value{Place: n.place, Text: n.text, size: overhead + len(n.text)}
	switch n.form {
	case text, space:
		v.Kind = Text
	case list:
		v.Kind = List
		for _, part := range n.parts {
			if item := r.resolve(part); item != nil {
				v.Items, v.size = append(v.Items, item), v.size+item.size
			}
		}
	case object:
		v.Kind, v.Fields = Object, map[string]*Value{}
		for _, key := range n.keys {
			if field := r.resolve(n.fields[key]); field != nil {
				v.Keys, v.Fields[key], v.size = append(v.Keys, key), field, v.size+field.size
			}
		}
	case substitution:
		v = r.substitute(n)
	case concatenation:
		v = r.concatenate(n)
	case override:
		if v = r.resolve(n.parts[1]); v == nil || v.Kind == Object {
			v = merge(r.resolve(n.parts[0]), v)
		}
	}
	if v != nil && n.form >= substitution && !r.charge(n, v.size) {
		v = nil
	}
	n.busy, n.resolved, n.value = false, true, v
	return v
}

func merge(old, v *Value) *Value {
	if v == nil {
		return old
	} else if old == nil || old.Kind != Object || v.Kind != Object {
		return v
	}
	merged := &Value{Kind: Object, Place: v.Place, Keys: slices.Clone(old.Keys), Fields: maps.Clone(old.Fields), size: old.size + v.size}
	for _, key := range v.Keys {
		if old.Fields[key] == nil {
			merged.Keys = append(merged.Keys, key)
		}
		merged.Fields[key] = merge(old.Fields[key], v.Fields[key])
	}
	return merged
}

// find resolves no more than it must, as the objects on the way may be in the middle of their own resolving.
func (r *resolver) find(n *node, path []string) *Value {
	switch {
	case n == nil || !r.charge(n, overhead):
		return nil
	case n.form == object && len(path) > 0:
		return r.find(n.fields[path[0]], path[1:])
	case n.form == override && (n.busy || len(path) > 0 && !n.resolved): // a value that refers to itself gets the earlier one
		v := r.find(n.parts[1], path)
		if v != nil && v.Kind != Object {
			return v
		}
		return merge(r.find(n.parts[0], path), v)
	case n.busy:
		r.looped = true
		return nil
	}
	v := r.resolve(n)
	for _, key := range path {
		if v != nil {
			v = v.Fields[key]
		}
	}
	return v
}

func (r *resolver) substitute(n *node) *Value {
	defer func(before bool) { r.looped = before }(r.looped)
	r.looped = false
	for _, path := range [][]string{slices.Concat(n.scope, n.path), n.path} {
		if v := r.find(r.root, path); v != nil {
			here := *v
			here.Place = n.place
			return &here
		}
	}
	name := strings.Join(n.path, ".")
	if r.looped && !n.ofItself {
		r.fail(n, "${%s} depends on itself", name)
	} else if given, ok := r.outside(name, n.optional); ok {
		return &Value{Kind: Text, Place: n.place, Text: given, size: overhead + len(given)}
	} else if !n.optional {
		r.fail(n, "${%s} is not set", name)
	}
	return nil
}

func (r *resolver) concatenate(n *node) *Value {
	var joined strings.Builder
	var whole *Value
	for _, part := range n.parts {
		v := r.resolve(part)
		if v == nil {
			continue
		}
		if joined.WriteString(v.Text); part.form == space {
			continue
		}
		switch kind := max(v.Kind, Text); { // null joins as its name
		case whole == nil:
			whole = &Value{Kind: kind, Place: n.place, Items: slices.Clone(v.Items), Keys: v.Keys, Fields: v.Fields, size: v.size}
		case kind != whole.Kind:
			r.fail(n, "values of different kinds are joined; a comma may be missing")
		case kind == Object:
			whole = merge(whole, v)
			r.charge(n, whole.size)
		default:
			whole.Items, whole.size = append(whole.Items, v.Items...), whole.size+v.size
		}
	}
	if whole != nil && whole.Kind == Text {
		whole.Text = joined.String()
	}
	return whole
}
