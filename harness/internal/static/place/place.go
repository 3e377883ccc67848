package place

import (
	"cmp"

	"github.com/helm-shoal/shoal/harness/internal/model/finding"
	"github.com/helm-shoal/shoal/harness/internal/model/kube"
	"github.com/helm-shoal/shoal/harness/internal/static/plan"
	"github.com/helm-shoal/shoal/harness/internal/static/rule"
	"github.com/helm-shoal/shoal/harness/internal/static/trace"
)

// Point gives a finding its line, and those of what else is involved.
func (s *Site) Point(f *finding.Finding, hit rule.Hit) {
	if hit.Value != nil {
		s.pointAtValue(f, hit)
		return
	}
	field := hit.Field
	if document := s.find(hit.Object); hit.AtRepeatedKey && document != nil {
		field = document.Repeated()
	}
	at, printer := s.place(hit.Object, field, hit.ByValue)
	f.File = at.File
	f.Line = at.Line
	f.Excerpt = s.excerpt(at, hit.Object)

	// A further place is listed only if it has a line of its own to show, which the zero Place does not.
	addAlso := func(other finding.Place, o *plan.Object, what string) {
		if other == at || other == s.Whole || s.quotableLine(other) == "" {
			return
		}
		other.Excerpt = s.excerpt(other, o)
		other.What = what
		f.Also = append(f.Also, other)
	}
	addAlso(printer, hit.Object, "where that value is printed")
	if len(hit.Others) == 0 {
		return
	}
	other := hit.Others[0] // only the first is shown
	if other.ID != hit.Object.ID && !isDeclaration(other) {
		const byValue = false
		named, _ := s.place(other, kube.Path{"metadata", "name"}, byValue)
		addAlso(named, other, other.String())
	}
}

// PointAtPostRenderers moves a finding that has been given its line to the release's post-renderers. The chart's line
// becomes one of the further places.
func (s *Site) PointAtPostRenderers(f *finding.Finding, hit rule.Hit) {
	if f.File != s.Whole.File && f.Excerpt != "" {
		inChart := finding.Place{File: f.File, Line: f.Line, Excerpt: f.Excerpt, What: "what the post-renderers are given"}
		f.Also = append([]finding.Place{inChart}, f.Also...)
	}
	declarations := s.file(s.Whole.File).manifests()
	line := declarations.Line("HelmRelease", s.declared, s.Whole.Line, kube.Path{"spec", "postRenderers"})
	at := finding.Place{File: s.Whole.File, Line: cmp.Or(line, s.Whole.Line)} // an overlay may have added them
	f.File = at.File
	f.Line = at.Line
	f.Excerpt = s.excerpt(at, hit.Object)
}

// pointAtValue gives a finding the line of the user's value that it is about. One from --set has none.
func (s *Site) pointAtValue(f *finding.Finding, hit rule.Hit) {
	at := s.Whole
	for _, file := range s.Values {
		if line := s.readValues(file).LineOfKey(hit.Value); line > 0 {
			at = finding.Place{File: file.Name, Line: line}
		}
	}
	f.File = at.File
	f.Line = at.Line
	f.Excerpt = s.excerpt(at, hit.Object)
}

// isDeclaration reports whether the object only stands for a release, and has not been rendered.
func isDeclaration(o *plan.Object) bool { return o.Fields == nil }

// place finds the user's line for a field. If that is a line of values, it also gives the line of the template that
// prints the value. byValue says that the fault is in what the field holds, so that the line of values is the better.
func (s *Site) place(o *plan.Object, field kube.Path, byValue bool) (at, printer finding.Place) {
	var noPrinter finding.Place
	if s.Manifest != nil && s.Manifest(o) != "" {
		return s.placeManifest(s.Manifest(o), o, field), noPrinter
	}
	document := s.find(o)
	if document == nil {
		return s.placeUntraced(o, field), noPrinter
	}

	maker := document.Maker(field)
	ownsPrinter := s.Owns(maker.File)
	if ownsPrinter {
		printer = finding.Place{File: s.InChart(maker.File), Line: maker.Line}
	}
	key, _ := document.Key(field)
	isKeyInOwnTemplate := ownsPrinter && key.File != ""

	value := document.Value(field)
	inValues, depth := s.placeValue(value, document.Values)
	isGiven := value != nil && depth == len(value)
	// The user cannot edit the templates of a packed subchart, but may give it values that come near to the field's.
	givesNearbyValue := depth > len(trace.Scope(o))
	ownsTemplate := s.Owns(trace.FileOf(o))
	first := document.First()

	switch {
	case isGiven && (byValue || !isKeyInOwnTemplate):
		return inValues, printer
	case ownsPrinter:
		return printer, noPrinter
	case s.Owns(first.File):
		return finding.Place{File: s.InChart(first.File), Line: first.Line}, noPrinter
	case givesNearbyValue && !ownsTemplate:
		return inValues, noPrinter
	}
	return s.placeUntraced(o, field), noPrinter
}

// placeValue finds the user's line that gives a value, or else the one that comes nearest. depth counts the keys of the
// path that lead there. inForce has the values as rendered, so that a line that has been overridden does not count.
func (s *Site) placeValue(path kube.Path, inForce map[string]any) (at finding.Place, depth int) {
	for _, file := range s.filesThatMayGive(path) {
		scoped, _ := file.scope.In(inForce)
		values, _ := scoped.(map[string]any)
		withinScope := path[len(file.scope):]
		line, keysInFile := s.readValues(file.ValuesFile).Line(withinScope, values)
		reached := len(file.scope) + keysInFile
		if keysInFile > 0 && reached >= depth { // of two that come equally near, the later file wins
			at = finding.Place{File: file.Name, Line: line}
			depth = reached
		}
	}
	return at, depth
}

// scopedFile is a file of values with the path below which they apply. That is db for the values.yaml of the subchart
// db, and empty for a file of the top chart's values.
type scopedFile struct {
	ValuesFile
	scope kube.Path
}

// filesThatMayGive lists the user's files that may give a value. Each overrides those before it.
func (s *Site) filesThatMayGive(path kube.Path) []scopedFile {
	var files []scopedFile
	if len(path) > 1 { // its first key may be the name of a subchart
		ofSubchart := "charts/" + path[0] + "/values.yaml"
		if s.Owns(ofSubchart) {
			files = append(files, scopedFile{ValuesFile: ValuesFile{Name: s.InChart(ofSubchart)}, scope: path[:1]})
		}
	}
	if s.Chart != "" {
		files = append(files, scopedFile{ValuesFile: ValuesFile{Name: s.InChart("values.yaml")}})
	}
	for _, file := range s.Values {
		files = append(files, scopedFile{ValuesFile: file})
	}
	return files
}

// readValues reads one of the files that may give values.
func (s *Site) readValues(file ValuesFile) trace.ValuesFile {
	values := s.file(file.Name).values()
	values.Declaration = file.Declaration
	return values
}
