package check

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"sync"

	"github.com/helm-shoal/shoal/harness/internal/model/chartfile"
	"github.com/helm-shoal/shoal/harness/internal/model/finding"
	"github.com/helm-shoal/shoal/harness/internal/model/scenario"
	"github.com/helm-shoal/shoal/harness/internal/static/deployer"
	"github.com/helm-shoal/shoal/harness/internal/static/fetch"
	"github.com/helm-shoal/shoal/harness/internal/static/graph"
	"github.com/helm-shoal/shoal/harness/internal/static/plan"
	"github.com/helm-shoal/shoal/harness/internal/static/render"
	"github.com/helm-shoal/shoal/harness/internal/static/rule"
	"github.com/helm-shoal/shoal/harness/internal/sys/exit"
)

// member is one release of a repository on its way through a check.
type member struct {
	rule.Member
	old         *graph.Release // what it was before, or nil
	now, before *revision

	out       *outcome
	majors    []int // of the Helms that it is checked under
	site      *site
	unchanged bool // since the previous revision
}

// deployersOf takes those of the flags for a chart by itself, and their majors for a release of helmfile.
func (c *Checker) deployersOf(r *graph.Release) []deployer.Deployer {
	if r.Alone {
		return c.Request.Deployers
	}
	if r.Via != scenario.ViaHelm {
		return []deployer.Deployer{deployer.Of(r.Via, 0).With(r.Options)}
	}
	var helms []deployer.Deployer
	for _, d := range c.Request.Deployers {
		helms = append(helms, deployer.Helm(d.Traits().Major).With(r.Options))
	}
	return helms
}

// locateRelease fetches what a release needs, and gathers its values.
func (c *Checker) locateRelease(ctx context.Context, in *revision, r *graph.Release) (l located, err error) {
	l.Request = c.Request
	l.Deployers, l.Unsynced, l.Shared = c.deployersOf(r), r.Unsynced, !r.Alone && c.OnlyRelease == ""
	if !r.Alone {
		l.Release, l.Namespace, l.Declared = r.Name, r.Namespace, true
	}
	l.Chart = &render.Source{Beside: r.Manifests, PostRenderers: r.PostRenderers, SparesHooks: r.SparesHooks}
	switch {
	case r.Why != "":
		return l, errors.New(r.Why)
	case r.ID.Name == "":
		return l, errors.New("it has no name")
	case !r.HasChart() && r.Manifests == nil:
		return l, errEmpty
	case !r.HasChart():
		l.Chart = &render.Source{Manifests: r.Manifests}
		return l, nil
	case r.Chart.Local():
		l.Chart.Path = filepath.Join(in.Root, r.Chart.Path)
	default:
		if l.Chart.Path, err = c.Locator.Fetcher.Chart(ctx, r.Chart); err != nil {
			return l, fmt.Errorf("its chart cannot be had: %w", err)
		}
	}
	l.problems = c.Locator.Complete(ctx, l.Chart)
	files := sync.OnceValues(func() (chartfile.Chart, error) { return chartfile.Read(l.Chart.Path) })
	if l.Values, err = r.Values(files); err == nil {
		l.Chart.Defaults, err = r.DefaultValues(files)
	}
	return l, err
}

var errEmpty = errors.New("it has no manifests")

// checkMember leaves the outlines of what the release renders, and its outcome.
func (c *Checker) checkMember(ctx context.Context, m *member) {
	c.describe(m)
	var previous located
	previousErr := errors.New("it is new since " + c.From)
	if m.old != nil {
		previous, previousErr = c.locateRelease(ctx, m.before, m.old)
	}
	if m.Gone {
		if previousErr == nil {
			m.Before, _ = outlineOf(ctx, previous.Request) // what it had is then unknown
		}
		return
	}

	l, err := c.locateRelease(ctx, m.now, m.Release)
	switch {
	case errors.Is(err, errEmpty):
		m.out.Checked, err = true, nil
	case m.Bundle && err == nil:
		if m.Now, err = outlineOf(ctx, l.Request); previousErr == nil {
			m.Before, _ = outlineOf(ctx, previous.Request) // what it had is then unknown
		}
		m.out.Checked, m.unchanged = err == nil, m.old != nil && bytes.Equal(m.Manifests, m.old.Manifests)
	case m.old != nil && sameSettings(m.Release, m.old) && (!m.Chart.Local() || sameFiles(l.Chart, previous.Chart)):
		if err == nil && !m.Alone {
			m.Now, _ = outlineOf(ctx, l.Request) // nobody has asked about this release
		}
		m.Before, m.unchanged = m.Now, true
		m.out.Skipped, m.out.Why, m.out.unchecked = true, "it has not changed since "+c.From, nil
		return
	case err != nil:
	default:
		if previousErr == nil {
			l.Previous, l.PreviousValues = previous.Chart, previous.Values
		} else if m.old != nil {
			m.out.unchecked = append(m.out.unchecked, "the upgrade rules, as at "+c.From+" "+previousErr.Error())
		}
		l.New = c.From != "" && l.Previous == nil
		err = c.examineMember(ctx, m, l)
	}
	m.conclude(err)
	isOutOfReach := errors.Is(err, fetch.ErrOffline) || errors.Is(err, fetch.ErrUnreachable) || len(l.problems) > 0
	if err != nil && previousErr == nil && !isOutOfReach && len(m.Missing) == 0 {
		if _, broken := outlineOf(ctx, previous.Request); broken == nil {
			m.out.err = exit.Inputf("%s renders at %s, and no longer does: %s", m.out.Release, c.From, m.out.Why)
		}
	}
}

// describe starts the outcome.
func (c *Checker) describe(m *member) {
	deployers := c.deployersOf(m.Release)
	for _, d := range deployers {
		m.majors = append(m.majors, d.Traits().Major)
	}
	m.Traits = deployers[0].Traits()
	m.out = &outcome{unchecked: slices.Clone(m.Caveats), Release: finding.Release{
		Name: m.Name, Namespace: m.Namespace, Deployer: m.Traits.Via.Name(), Chart: m.Chart.Name, Source: m.Chart.String(),
		Declaration: m.ID.String(), File: m.now.path(m.File), Line: max(1, m.Line), Cluster: m.Cluster,
	}}
	if m.site = m.newSite(c.Request.Values); m.Chart.Local() {
		m.out.Source = m.now.path(m.Chart.Path)
		m.out.Chart = chartfile.Metadata(m.out.Source).Name
	}
	if m.Alone {
		m.out.Name, m.out.Namespace, m.out.Declaration = c.Request.Release, c.Request.Namespace, ""
	}
}

func (c *Checker) examineMember(ctx context.Context, m *member, l located) error {
	analysis, err := c.examine(ctx, m.out, l, m.site)
	m.site.close()
	if err != nil {
		return err
	}
	in, findings := analysis.Inputs[0], m.out.findings
	if len(m.Missing) > 0 { // a stand-in has no type and no form
		findings = slices.DeleteFunc(findings, func(f finding.Finding) bool {
			return f.Rule == finding.InvalidField || f.Rule == finding.InvalidName
		})
	}
	m.out.findings = nil
	m.add(findings...)
	if c.OnlyRelease != "" {
		m.out.rendered = &Checked{l.Request, analysis}
	}
	if !m.Alone {
		m.Now, m.Before = in.Install.Outline(), in.Previous.Outline()
	}
	isFollowed := m.Alone || !m.HasChart() || m.Traits.Waves && m.Chart.Local()
	if !isFollowed && slices.ContainsFunc(in.Install.Ordinary, func(o *plan.Object) bool { return graph.Declares(o.Kind) }) {
		m.out.unchecked = append(m.out.unchecked, "the releases that its chart declares")
	}
	return nil
}

// conclude says why the release was not checked, or only in part.
func (m *member) conclude(err error) {
	missing := strings.Join(m.Missing, "; ")
	switch {
	case err != nil && missing != "" && m.Why == "" && m.HasChart():
		m.out.Release = m.out.failed(fmt.Errorf("%w; also, %s", err, missing))
	case err != nil:
		m.out.Release = m.out.failed(err)
	case missing != "" && m.Now == nil:
		m.out.Checked, m.out.Why = false, missing
	case missing != "" && m.out.Why != "":
		m.out.Why += "; " + missing
	case missing != "":
		m.out.Checked, m.out.Why = false, "checked in part: "+missing
	}
	m.out.Why = strings.ReplaceAll(m.out.Why, m.now.Root+"/", "")
}

// add takes in findings, which an annotation of the release's declaration may suppress.
func (m *member) add(findings ...finding.Finding) {
	for _, f := range findings {
		f.Reason = cmp.Or(f.Reason, strings.TrimSpace(m.Annotations[ignorePrefix+string(f.Rule)]))
		m.out.findings = append(m.out.findings, f)
	}
}

// newSite takes the values of the flags for a chart by itself.
func (m *member) newSite(flags chartfile.Values) *site {
	s := &site{root: m.now.top, whole: finding.Place{File: m.out.File, Line: m.out.Line}}
	if info, err := os.Stat(m.now.path(m.Chart.Path)); m.Chart.Local() && err == nil && info.IsDir() {
		s.chart = m.now.path(m.Chart.Path)
	}
	s.manifest = func(o *plan.Object) string {
		if o.Template != "" && bytes.Contains(m.Manifests, []byte("# Source: "+o.Template+"\n")) {
			return m.now.path(o.Template)
		}
		return ""
	}
	for _, layer := range slices.Concat(m.Defaults, m.Layers) {
		if layer.InChart != "" && s.chart != "" {
			s.values = append(s.values, valuesFile{name: s.inChart(layer.InChart)})
		} else if layer.File != "" && (layer.File != m.File || m.Alone) {
			s.values = append(s.values, valuesFile{name: m.now.path(layer.File)})
		}
	}
	if !m.Alone {
		s.values = append(s.values, valuesFile{m.out.File, m.out.Line})
	}
	for i := 0; m.Alone && i < len(flags.Names); i++ {
		s.values = append(s.values, valuesFile{name: flags.Names[i]})
	}
	return s
}

// outlineOf renders a release for what it means to others.
func outlineOf(ctx context.Context, r Request) (*plan.Release, error) {
	r.Deployers = r.Deployers[:1]
	analysis, err := Plan(ctx, r)
	if err != nil {
		return nil, err
	}
	return analysis.Inputs[0].Install.Outline(), nil
}

// sameSettings reports whether two releases are deployed alike, wherever they are written.
func sameSettings(a, b *graph.Release) bool {
	settings := func(r graph.Release) graph.Release {
		r.Place, r.Parent, r.After, r.Awaits, r.Dangling = graph.Place{}, plan.ID{}, nil, nil, nil
		return r
	}
	return reflect.DeepEqual(settings(*a), settings(*b))
}

// sameFiles compares two charts on disk, with their dependencies.
func sameFiles(a, b *render.Source) bool {
	first, firstErr := a.Read()
	second, secondErr := b.Read()
	return firstErr == nil && secondErr == nil && reflect.DeepEqual(first, second)
}
