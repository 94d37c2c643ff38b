package checkita

import (
	"github.com/assay-dq/assay/metrics/spelling"
)

// registry holds the entries of one kind, and translates each when it is first needed, as they may come in any order.
type registry[T any] struct {
	noun string
	// build translates an entry. The function that it returns, if any, adds the result to the job once it is known to be sound.
	build   func(*entry) (*T, func())
	order   []string
	entries map[string]*entry
	// built has nil for an entry that is left out.
	built map[string]*T
	busy  map[string]bool
}

func (r *registry[T]) init(noun string, build func(*entry) (*T, func())) {
	*r = registry[T]{noun: noun, build: build, entries: map[string]*entry{}, built: map[string]*T{}, busy: map[string]bool{}}
}

// add takes the list under a key.
func (r *registry[T]) add(section *entry, key string) {
	for _, item := range section.items(key) {
		e := section.t.entry(key, item)
		switch e.id = e.constant("id"); {
		case len(e.faults) > 0:
			e.t.report(e.faults[0].place, "a %s is left out: %s", r.noun, e.faults[0].text)
		case r.entries[e.id] != nil:
			e.t.report(e.at("id"), "%s %s is left out: its id is taken on line %d", r.noun, e.id, r.entries[e.id].at("id").Line)
		default:
			r.order, r.entries[e.id] = append(r.order, e.id), e
		}
	}
}

// addGroups takes the lists under all of a section's keys.
func (r *registry[T]) addGroups(section *entry) {
	for _, key := range section.Keys {
		r.add(section, key)
	}
}

func (r *registry[T]) buildAll() {
	for _, id := range r.order {
		r.translate(id)
	}
}

func (r *registry[T]) translate(id string) *T {
	if result, done := r.built[id]; done {
		return result
	}
	e := r.entries[id]
	r.busy[id] = true
	result, keep := r.build(e)
	if mistakes := e.mistakes(); len(mistakes) > 0 { // the later ones follow from the first
		e.t.report(mistakes[0].place, "%s %s is left out: %s", r.noun, id, mistakes[0].text)
		result = nil
	} else if keep != nil {
		keep()
	}
	r.busy[id], r.built[id] = false, result
	return result
}

// mostHints bounds the time spent on a job in which every name is wrong.
const mostHints = 100

// use returns what an entry refers to by one of its keys. If that cannot be had, the entry fails and gets an empty stand-in.
func (r *registry[T]) use(user *entry, key, id string) *T {
	switch user.needValue(key, id); {
	case r.entries[id] == nil && len(user.t.problems) > mostHints:
		user.fail(key, "there is no %s %q", r.noun, id)
	case r.entries[id] == nil:
		user.fail(key, "there is no %s %q%s", r.noun, id, spelling.Hint(id, r.order))
	case r.busy[id]:
		user.fail(key, "%s %s depends on itself", r.noun, id)
	case r.translate(id) == nil:
		user.fail(key, "it needs the %s %s", r.noun, id)
	default:
		return r.built[id]
	}
	return new(T)
}

// named is use for a key that holds one id.
func (r *registry[T]) named(user *entry, key string) *T { return r.use(user, key, user.required(key)) }
