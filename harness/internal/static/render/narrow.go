package render

import (
	"bytes"
	"path"
	"slices"
	"strings"

	"helm.sh/helm/v3/pkg/chart"
	"helm.sh/helm/v4/pkg/chart/common"
	chart4 "helm.sh/helm/v4/pkg/chart/v2"
)

// Narrowing makes a rendering quick and repeatable, for those who compare many. The zero value changes nothing.
type Narrowing struct {
	// Steady replaces each function whose result is random with one whose result is fixed.
	Steady bool
	// QuickKeys has the templates generate elliptic keys. One of RSA takes as long as a large chart takes to render.
	QuickKeys bool
	// InstallOnly leaves out the upgrade.
	InstallOnly bool
	// Only, if it is not nil, has the base names of the only templates that print anything. Named templates all stay.
	Only []string
}

// Keeps reports whether a template is rendered at all.
func (n Narrowing) Keeps(name string, template []byte) bool {
	base := path.Base(name)
	isHelper := strings.HasPrefix(base, "_") || bytes.Contains(template, []byte("define "))
	return isHelper || n.Only == nil || slices.Contains(n.Only, base)
}

// narrow returns what is rendered in place of a template.
func (n Narrowing) narrow(name string, template []byte) []byte {
	if !n.Keeps(name, template) {
		return nil // an empty template prints nothing
	}
	if n.Steady {
		return steady(template)
	}
	if n.QuickKeys {
		return withQuickKeys(template)
	}
	return template
}

// narrowHelm3 replaces the templates of a chart of Helm 3, and those of its subcharts.
func (n Narrowing) narrowHelm3(c *chart.Chart) {
	for i, f := range c.Templates {
		c.Templates[i] = &chart.File{Name: f.Name, Data: n.narrow(f.Name, f.Data)}
	}
	if n.Steady {
		steadyDefaults(c.Values)
	}
	for _, sub := range c.Dependencies() {
		n.narrowHelm3(sub)
	}
}

// narrowHelm4 is narrowHelm3 with Helm 4's types.
func (n Narrowing) narrowHelm4(c *chart4.Chart) {
	for i, f := range c.Templates {
		c.Templates[i] = &common.File{Name: f.Name, Data: n.narrow(f.Name, f.Data)}
	}
	if n.Steady {
		steadyDefaults(c.Values)
	}
	for _, sub := range c.Dependencies() {
		n.narrowHelm4(sub)
	}
}
