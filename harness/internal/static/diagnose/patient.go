package diagnose

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/helm-shoal/shoal/harness/internal/model/kube"
	"github.com/helm-shoal/shoal/harness/internal/model/scenario"
	"github.com/helm-shoal/shoal/harness/internal/model/snapshot"
	"github.com/helm-shoal/shoal/harness/internal/static/change"
	"github.com/helm-shoal/shoal/harness/internal/static/deployer"
	"github.com/helm-shoal/shoal/harness/internal/static/render"
	"github.com/helm-shoal/shoal/harness/internal/static/rule"
)

// patient is one release, with all that the snapshot has of it.
type patient struct {
	*snapshot.Index
	options         Options
	name, namespace string

	// latest is its newest revision, and justBefore the one before that. previous is the newest before latest that has
	// been deployed. Each may be nil.
	latest, justBefore, previous *snapshot.Record
	// declaration is its HelmRelease or its Application, or nil.
	declaration *kube.Object
	// isRemote says that the declaration deploys to another cluster.
	isRemote bool
	// marked lists the objects that Helm has marked as this release's, for one that has no record.
	marked []snapshot.ID
	// leftHooks lists the post-delete hooks that may be this release's, for one that has no record.
	leftHooks []snapshot.ID
	// isErrorExplained says that the user's error needs no cause among the release's objects.
	isErrorExplained bool

	// findings gives what the rules say of the step from previous to latest.
	findings func() []rule.Hit
}

// patientsIn finds the releases by their records, by their declarations, and by what they have left.
func patientsIn(index *snapshot.Index, o Options) []*patient {
	found := map[snapshot.Declared]*patient{}
	named := func(name, namespace string) *patient {
		key := snapshot.Declared{Name: name, Namespace: namespace}
		if found[key] == nil {
			found[key] = &patient{Index: index, options: o, name: name, namespace: namespace}
		}
		return found[key]
	}
	newestFirst := func(a, b snapshot.Record) int { return b.Revision - a.Revision }
	for _, revision := range slices.SortedStableFunc(slices.Values(index.Records), newestFirst) {
		named(revision.Name, revision.Namespace).addRevision(&revision)
	}
	for _, object := range index.Objects {
		declared, isDeclaration := snapshot.DeclaredBy(object)
		switch isWanted := slices.Contains([]string{"", declared.Name, object.GetName()}, index.Release); {
		case !isDeclaration || !isWanted:
		case isRemote(index, object):
			p := named(kube.Name(object), object.GetNamespace()) // which no release of this cluster can be named
			p.name = object.GetName()
			p.declaration = object
			p.isRemote = true
		default:
			named(declared.Name, cmp.Or(declared.Namespace, object.GetNamespace())).declaration = object
		}
		name, namespace := snapshot.ReleaseOf(object)
		if name != "" && (name == index.Release || index.Release == "" && len(index.Records) == 0) {
			p := named(name, namespace)
			p.marked = append(p.marked, snapshot.IDOf(object))
		}
		if index.Release != "" && len(index.Records) == 0 && isLeftByUninstall(object, index.Release) {
			p := named(index.Release, object.GetNamespace())
			p.leftHooks = append(p.leftHooks, snapshot.IDOf(object))
		}
	}
	if index.Reported.Error != "" && len(found) == 0 {
		named(index.Release, index.Reported.Namespace)
	}

	patients := slices.DeleteFunc(slices.Collect(maps.Values(found)), func(p *patient) bool {
		isOver := p.latest != nil && p.latest.Status == snapshot.Uninstalled && p.declaration == nil
		return isOver && index.Release == ""
	})
	slices.SortFunc(patients, func(a, b *patient) int {
		return cmp.Or(cmp.Compare(a.namespace, b.namespace), cmp.Compare(a.name, b.name))
	})
	return patients
}

// addRevision takes them from the newest to the oldest.
func (p *patient) addRevision(revision *snapshot.Record) {
	if p.latest == nil {
		p.latest = revision
		return
	}
	p.justBefore = cmp.Or(p.justBefore, revision)
	// A rollback that fails marks the revision before it as superseded, even if that had failed.
	hasWorked := revision.Status == snapshot.Superseded && !strings.Contains(revision.Description, " failed")
	if revision.Status == snapshot.Deployed || hasWorked {
		p.previous = cmp.Or(p.previous, revision)
	}
}

func (p *patient) via() scenario.Via {
	switch {
	case p.declaration == nil:
		return scenario.ViaHelm
	case p.declaration.GetKind() == snapshot.Application.Kind:
		return scenario.ViaArgoCD
	}
	return scenario.ViaFlux
}

// status is in the deployer's own words.
func (p *patient) status() string {
	switch {
	case p.via() == scenario.ViaArgoCD:
		return p.applicationStatus()
	case p.latest != nil:
		return p.latest.Status
	case p.IsBlind:
		return "its record could not be read"
	}
	return "no record"
}

// part is one of the release's objects.
type part = snapshot.Resource

// parts lists the objects that should be there, and the hooks that an operation which has not succeeded may be at.
func (p *patient) parts() []part {
	var parts []part
	switch {
	case p.isRemote:
	case p.via() == scenario.ViaArgoCD:
		parts = snapshot.ResourcesOf(p.declaration)
	case p.latest != nil:
		for _, o := range p.latest.Ordinary {
			parts = append(parts, part{ID: snapshot.IDOf(o)})
		}
		for _, hook := range p.latest.Hooks {
			if !slices.Equal(hook.Events, []string{"test"}) {
				parts = append(parts, part{ID: snapshot.IDOf(hook.Object), IsHook: true})
			}
		}
	default:
		for _, id := range p.marked {
			parts = append(parts, part{ID: id})
		}
		for _, id := range p.leftHooks {
			parts = append(parts, part{ID: id, IsHook: true})
		}
	}
	if p.hasSucceeded() && !p.isOnlyReported() {
		return slices.DeleteFunc(parts, func(o part) bool { return o.IsHook })
	}
	return parts
}

// findPart reports false for an object that is not among the parts.
func (p *patient) findPart(kind, name string) (part, bool) {
	for _, o := range p.parts() {
		if strings.EqualFold(o.Kind, kind) && o.Name == name {
			return o, true
		}
	}
	return part{}, false
}

// hasSucceeded reports whether the deployer takes its last operation for a success.
func (p *patient) hasSucceeded() bool {
	if p.via() == scenario.ViaArgoCD {
		return p.syncPhase() == "Succeeded"
	}
	return p.latest != nil && p.latest.Status == snapshot.Deployed
}

// applyRules checks the stored manifests as `shoal check` would.
func (p *patient) applyRules(ctx context.Context, renderers *render.Pool) ([]rule.Hit, error) {
	if p.latest == nil {
		return nil, nil
	}
	request := change.Request{Renderers: renderers, Deployers: change.Helms(3, 4)}
	if p.via() == scenario.ViaFlux {
		request.Deployers = []deployer.Deployer{deployer.Flux()}
	} else if p.latest.ServerSide {
		request.Deployers = change.Helms(4)
	}
	request.Release = p.name
	request.Namespace = p.namespace
	request.Chart = manifestsOf(p.latest)
	if p.previous != nil {
		request.Previous = manifestsOf(p.previous)
	}
	request.Existing.Objects = p.OfKind("ResourceQuota", p.namespace)
	if err := request.SetCapacity(nil); err != nil {
		return nil, err
	}
	analysis, err := rule.Analyse(ctx, request)
	if err != nil {
		return nil, err
	}
	return analysis.Hits, nil
}

func manifestsOf(revision *snapshot.Record) *render.Source {
	var manifests []byte
	for _, o := range revision.Objects() {
		data, _ := kube.Encode(o.Object) // it has been decoded
		manifests = fmt.Appendf(manifests, "%s\n", data)
	}
	return &render.Source{Manifests: append(manifests, '\n')}
}
