package repair

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/helm-shoal/shoal/harness/internal/model/kube"
	"github.com/helm-shoal/shoal/harness/internal/static/plan"
	"github.com/helm-shoal/shoal/harness/internal/static/rule"
	"github.com/helm-shoal/shoal/harness/internal/static/trace"
)

// Assignment gives one of a chart's values.
type Assignment struct {
	Path kube.Path
	// Value is as for --set, or with IsString as for --set-string.
	Value    string
	IsString bool
}

var escapes = strings.NewReplacer(`\`, `\\`, ",", `\,`, ".", `\.`)

// String is the argument of that flag.
func (a Assignment) String() string {
	path := slices.Clone(a.Path)
	for i := range path {
		path[i] = escapes.Replace(path[i])
	}
	return path.String() + "=" + strings.ReplaceAll(a.Value, ",", `\,`)
}

// Flag is the one that gives the value to Helm.
func (a Assignment) Flag() string {
	if a.IsString {
		return "--set-string"
	}
	return "--set"
}

// Settings lists ways in which the chart's own values might remove a hit, the likeliest first. They are guesses, which
// the caller must render.
func Settings(chart *trace.Map, hit rule.Hit) (settings [][]Assignment) {
	document := chart.Find(hit.Object)
	if document == nil {
		return nil
	}
	if len(hit.Repair) > 0 && hit.Repair[0].Action == rule.Set {
		settings = forChanges(chart, hit.Repair)
	}
	if hit.Object.Kind == "Secret" && hit.Field != nil { // a switch here would do away with the password
		return append(settings, forSecret(document, hit)...)
	}
	for _, o := range append([]*plan.Object{hit.Object}, hit.Others...) {
		for _, path := range namedBy(chart.Find(o)) {
			value, _ := path.In(chart.Values)
			if on, isSwitch := value.(bool); isSwitch && (!on || !protects.MatchString(path.String())) {
				settings = append(settings, []Assignment{{Path: path, Value: fmt.Sprint(!on)}})
			}
		}
	}
	// A switch that speaks of hooks or of keeping is likelier to bear on a lifecycle than the rest.
	slices.SortStableFunc(settings, func(a, b []Assignment) int { return rank(a[0]) - rank(b[0]) })
	return slices.CompactFunc(settings, func(a, b []Assignment) bool { return fmt.Sprint(a) == fmt.Sprint(b) })
}

var (
	aboutLifecycle = regexp.MustCompile(`(?i)hook|keep|crd|job|checksum|create`)
	// protects matches the switches that nobody should be told to turn off.
	protects = regexp.MustCompile(`(?i)auth|tls|ssl|password|secur|encrypt|persist|probe|rbac|backup`)
)

func rank(a Assignment) int {
	switch {
	case a.Value != "true" && a.Value != "false":
		return 0
	case aboutLifecycle.MatchString(a.Path.String()):
		return 1
	}
	return 2
}

// namedBy lists the values that an object's template names. The document may be nil.
func namedBy(document *trace.Document) []kube.Path {
	if document == nil {
		return nil
	}
	return document.References(document.Lines(document.First().File)...)
}

// forChanges looks for the values that the changed fields are copies of, or else for one that is named like a part of
// their path, as podAnnotations is.
func forChanges(chart *trace.Map, changes []rule.Change) (settings [][]Assignment) {
	var copies []Assignment
	alike, wanted := map[string][]Assignment{}, 0
	var order []string
	for _, change := range changes {
		document := chart.Find(change.Object)
		for _, entry := range change.Entries {
			wanted++
			value, quote := unquoted(entry.Value)
			field := change.Field.To(entry.Key)
			if document != nil && document.Value(field) != nil {
				copies = append(copies, Assignment{document.Value(field), value, quote != ""})
			}
			for _, path := range namedBy(document) {
				for i, key := range field {
					if strings.HasSuffix(strings.ToLower(path.Last()), strings.ToLower(key)) {
						order = append(order, path.String())
						alike[path.String()] = append(alike[path.String()], Assignment{path.To(field[i+1:]...), value, quote != ""})
					}
				}
			}
		}
	}
	if len(copies) == wanted {
		return [][]Assignment{copies}
	}
	for _, name := range order {
		if alike[name] != nil {
			settings, alike[name] = append(settings, alike[name]), nil
		}
	}
	return settings
}

var existingSecret = regexp.MustCompile(`(?i)^existing.*secret(name)?$`)

// forSecret looks for a value that names a Secret of the user's own, or for those that give each random key's content.
// Such a value is named on the key's line, or in the other branch above it.
func forSecret(document *trace.Document, hit rule.Hit) (settings [][]Assignment) {
	isEmpty := func(value any) bool { return value == nil || value == "" }
	namesSecret := func(at kube.Path, value any) bool { return existingSecret.MatchString(at.Last()) && isEmpty(value) }
	paths := trace.Scope(document.Object).Search(document.Values, namesSecret)
	for _, path := range namedBy(document) { // values.yaml may have it only as a comment
		if value, given := path.In(document.Values); !given && namesSecret(path, value) {
			paths = append(paths, path)
		}
	}
	for _, path := range paths {
		settings = append(settings, []Assignment{{Path: path, Value: "your-secret"}})
	}

	var given []Assignment
	for _, change := range hit.Repair {
		maker := document.Maker(change.Field)
		for _, line := range slices.Backward(document.Lines(maker.File)[:maker.Line]) {
			if named := document.References(line); len(named) > 0 && strings.Contains(line, change.Field.Last()+":") {
				given = append(given, Assignment{Path: named[0], Value: "your-value"})
				break
			}
		}
	}
	if len(given) > 0 {
		settings = append(settings, given)
	}
	return settings
}
