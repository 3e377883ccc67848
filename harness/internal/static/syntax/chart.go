package syntax

import (
	"maps"
	"path"
	"slices"
	"strings"
	"sync"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/helm-shoal/shoal/harness/internal/model/kube"
)

// Chart is all the templates of a chart and of its subcharts, by their names in it. Each is parsed when it is first
// asked for.
type Chart struct {
	texts      map[string]string
	files      map[string]*File
	byBaseName map[string][]string
	defines    func() map[string][]*Action // the actions of each named template
}

// NewChart takes the text of each template.
func NewChart(templates map[string]string) *Chart {
	c := &Chart{texts: templates, files: map[string]*File{}, byBaseName: map[string][]string{}}
	for name := range templates {
		c.byBaseName[path.Base(name)] = append(c.byBaseName[path.Base(name)], name)
	}
	c.defines = sync.OnceValue(c.actionsByDefine)
	return c
}

// actionsByDefine lists the actions of each named template.
func (c *Chart) actionsByDefine() map[string][]*Action {
	actions := map[string][]*Action{}
	for _, a := range c.actionsOfFilesWith("define") {
		actions[a.Define] = append(actions[a.Define], a)
	}
	return actions
}

// IsTemplate reports whether a file of a chart is a template.
func IsTemplate(name string) bool { return strings.Contains("/"+name, "/templates/") }

// Names lists the templates, in order.
func (c *Chart) Names() []string { return slices.Sorted(maps.Keys(c.texts)) }

// File returns the template of that name. It is empty if there is none.
func (c *Chart) File(name string) *File {
	if c.files[name] == nil {
		c.files[name] = Parse(name, c.texts[name])
	}
	return c.files[name]
}

// actionsOfFilesWith lists all the actions of the files that contain a text. The other files then need no parsing.
func (c *Chart) actionsOfFilesWith(text string) []*Action {
	var actions []*Action
	for _, name := range c.Names() {
		if strings.Contains(c.texts[name], text) {
			actions = append(actions, c.File(name).Actions...)
		}
	}
	return actions
}

// Callers lists the actions that include a named template.
func (c *Chart) Callers(define string) []*Action {
	var callers []*Action
	for _, a := range c.actionsOfFilesWith(define) {
		if slices.Contains(a.Calls, define) {
			callers = append(callers, a)
		}
	}
	return callers
}

// Readers lists the actions of the chart itself that name a value, or one below it.
func (c *Chart) Readers(value kube.Path) []*Action {
	var readers []*Action
	topKey := value[0]
	for _, a := range c.actionsOfFilesWith(topKey) {
		isOwn := strings.HasPrefix(a.File.Name, "templates/") // those of a subchart begin with charts/
		namesValue := slices.ContainsFunc(a.Values, value.Holds)
		if isOwn && namesValue {
			readers = append(readers, a)
		}
	}
	return readers
}

// Behind lists the actions, and all that bear on what they print: those of the templates that they call, and the
// assignments of their variables.
func (c *Chart) Behind(actions []*Action) []*Action {
	all := slices.Clone(actions)
	seen := map[*Action]bool{}
	for _, a := range all {
		seen[a] = true
	}
	// The list is its own queue: what is appended to it is visited in its turn.
	for i := 0; i < len(all); i++ {
		further := slices.Clone(all[i].Uses)
		for _, name := range all[i].Calls {
			further = append(further, c.defines()[name]...)
		}
		for _, a := range further {
			if !seen[a] {
				seen[a] = true
				all = append(all, a)
			}
		}
	}
	return all
}

// changers are the functions that change a mapping in place.
var changers = []string{"set", "unset", "merge", "mergeOverwrite", "mustMerge", "mustMergeOverwrite"}

// MayChangeValues reports whether a template might change the values, and so what the templates after it print.
func (c *Chart) MayChangeValues() bool {
	changes := func(a *Action) bool { return a.CallsFunction(changers...) }
	return slices.ContainsFunc(changers, func(name string) bool {
		return slices.ContainsFunc(c.actionsOfFilesWith(name+" "), changes)
	})
}

// Needed lists the templates that must be rendered for some to print what they do: those themselves, and any that one
// of them includes by its path. It goes by base names.
func (c *Chart) Needed(wanted []string) []string {
	needed := sets.New[string]()
	var reach func(base string)
	reach = func(base string) {
		if needed.Has(base) || c.byBaseName[base] == nil {
			return
		}
		needed.Insert(base)
		for _, name := range c.byBaseName[base] {
			for _, action := range c.Behind(c.File(name).Actions) {
				for _, literal := range action.Strings() {
					reach(path.Base(literal)) // any string may be the path of a template, as "/configmap.yaml" is
				}
			}
		}
	}
	for _, base := range wanted {
		reach(base)
	}
	return sets.List(needed)
}

// ValuesOf lists the values that the actions name, once each.
func ValuesOf(actions []*Action) []kube.Path {
	var values []kube.Path
	for _, a := range actions {
		for _, value := range a.Values {
			if !slices.ContainsFunc(values, value.Equal) {
				values = append(values, value)
			}
		}
	}
	return values
}
