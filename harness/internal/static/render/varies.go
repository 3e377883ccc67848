package render

import (
	"bytes"
	"slices"

	"helm.sh/helm/v3/pkg/chart"

	"github.com/helm-shoal/shoal/harness/internal/model/kube"
	"github.com/helm-shoal/shoal/harness/internal/static/syntax"
)

// releaseFields are those of .Release that differ between an install and an upgrade.
var releaseFields = []string{"IsUpgrade", "IsInstall", "Revision"}

// varyingFunctions can give another result each time.
var varyingFunctions = append([]string{"lookup"}, randomFunctions...)

// varies reports whether one rendering of the chart can differ from the next.
func (m *memory) varies(c *chart.Chart) bool {
	for _, f := range slices.Concat(c.Templates, c.Files) { // tpl can run any file
		if !bytes.Contains(f.Data, []byte("{{")) {
			continue // it is no template, and not worth remembering
		}
		isVarying, isKnown := m.varying[string(f.Data)]
		if !isKnown {
			isVarying = templateVaries(f.Data)
			m.varying[string(f.Data)] = isVarying
			m.size += len(f.Data)
		}
		if isVarying {
			return true
		}
	}
	return valuesVary(c.Values) || slices.ContainsFunc(c.Dependencies(), m.varies)
}

// valuesVary reports whether a value is a template that varies, which tpl may run.
func valuesVary(values map[string]any) bool {
	isVaryingText := func(_ kube.Path, value any) bool {
		text, isText := value.(string)
		return isText && templateVaries([]byte(text))
	}
	var top kube.Path
	varying := top.Search(values, isVaryingText)
	return len(varying) > 0
}

// templateVaries reports whether a template draws at random, asks the cluster, or tells an upgrade from an install.
func templateVaries(template []byte) bool {
	// Two quick searches spare most texts the parsing.
	if !bytes.Contains(template, []byte("{{")) {
		return false
	}
	if !mentionsAny(template, varyingFunctions) && !mentionsAny(template, releaseFields) {
		return false
	}
	for _, action := range syntax.Parse("", string(template)).Actions {
		written := template[action.From:action.To]
		if action.CallsFunction(varyingFunctions...) || mentionsAny(written, releaseFields) {
			return true
		}
	}
	return false
}
