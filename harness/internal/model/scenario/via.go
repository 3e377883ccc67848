package scenario

import (
	"cmp"
	"slices"
)

// Via names the deployer that carries out a step. Results store it, which is why Helm's name is empty.
type Via string

// The deployers.
const (
	ViaHelm    Via = ""
	ViaFlux    Via = "flux"
	ViaArgoCD  Via = "argocd"
	ViaKubectl Via = "kubectl"
)

// DeployerNames are those that users give to the deployers of releases.
var DeployerNames = []string{"helm", string(ViaFlux), string(ViaArgoCD)}

// ViaNamed takes one of DeployerNames.
func ViaNamed(name string) Via {
	if name == "helm" {
		return ViaHelm
	}
	return Via(name)
}

// Name is the one that users give.
func (v Via) Name() string { return cmp.Or(string(v), "helm") }

// controllers are the deployers that run in the cluster, each with a Helm of its own inside.
var controllers = map[Via]struct {
	title string
	major int
	addon Addon
}{
	ViaFlux:   {"Flux", 4, Flux},
	ViaArgoCD: {"Argo CD", 3, ArgoCD},
}

// Controller gives the name by which its makers call a deployer that runs in the cluster, or "" for any other.
func (v Via) Controller() string { return controllers[v].title }

// Addon is the one that runs the deployer, or "" for a deployer that does not run in the cluster.
func (v Via) Addon() Addon { return controllers[v].addon }

// Via says which deployer carries out the step, and whether any does.
func (s Step) Via() (via Via, deploys bool) {
	switch {
	case s.Commit != nil:
		return ViaFlux, true
	case s.Operation() != nil:
		return s.Operation().Via, true
	case s.Apply != nil:
		return ViaKubectl, true
	}
	return "", false
}

// AsCommit gives a step that deploys as the commit that a controller needs for it.
func (s Step) AsCommit() Commit {
	if s.Commit != nil {
		return *s.Commit
	}
	return Commit{Source: s.Operation().Source, Timeout: s.Operation().Timeout, Remove: s.Uninstall != nil}
}

// under returns the step with a call of Helm given to another deployer.
func (s Step) under(via Via) Step {
	for _, op := range []**Operation{&s.Install, &s.Upgrade, &s.Rollback, &s.Uninstall} {
		if *op != nil && (*op).Via == ViaHelm {
			*op = new(**op)
			(*op).Via = via
		}
	}
	return s
}

// Via says which deployer the variant's own steps are about. Beside a controller, Helm only sets the scene, and so does
// kubectl beside either.
func (v *Variant) Via() Via {
	for _, wanted := range []Via{ViaFlux, ViaArgoCD, ViaHelm} {
		for _, step := range v.Steps {
			if via, deploys := step.Via(); deploys && via == wanted {
				return via
			}
		}
	}
	return ViaKubectl
}

// Vias lists the deployers that the variant runs under.
func (v *Variant) Vias() []Via {
	if len(v.Deployers) == 0 {
		return []Via{v.Via()}
	}
	vias := make([]Via, len(v.Deployers))
	for i, name := range v.Deployers {
		vias[i] = ViaNamed(name)
	}
	return vias
}

// Majors lists those of the wanted majors of Helm that the variant runs under with that deployer, or the one that it
// must. That is 0 where no Helm acts.
func (v *Variant) Majors(via Via, wanted ...int) []int {
	switch {
	case via != ViaHelm:
		return []int{controllers[via].major}
	case v.Helm != 0:
		return []int{v.Helm}
	}
	return slices.Compact(slices.Sorted(slices.Values(wanted)))
}
