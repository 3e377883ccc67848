package scenario

import "slices"

// Via names the deployer that carries out a step. Results store it, which is why Helm's name is empty.
type Via string

// The deployers.
const (
	ViaHelm    Via = ""
	ViaFlux    Via = "flux"
	ViaKubectl Via = "kubectl"
)

// builtInMajors gives the major of Helm inside each deployer that has no choice of it, and 0 where none acts.
var builtInMajors = map[Via]int{ViaFlux: 4, ViaKubectl: 0}

// Via says which deployer carries out the step, and whether any does.
func (s Step) Via() (via Via, deploys bool) {
	switch {
	case s.Commit != nil:
		return ViaFlux, true
	case s.Operation() != nil:
		return ViaHelm, true
	case s.Apply != nil:
		return ViaKubectl, true
	}
	return "", false
}

// Via says which deployer the variant is about. Beside Flux, Helm only sets the scene, and so does kubectl beside
// either.
func (v *Variant) Via() Via {
	for _, wanted := range []Via{ViaFlux, ViaHelm} {
		for _, step := range v.Steps {
			if via, deploys := step.Via(); deploys && via == wanted {
				return via
			}
		}
	}
	return ViaKubectl
}

// Majors lists those of the wanted majors of Helm that the variant runs under, or the one that it must.
func (v *Variant) Majors(wanted ...int) []int {
	if major, fixed := builtInMajors[v.Via()]; fixed {
		return []int{major}
	}
	if v.Helm != 0 {
		return []int{v.Helm}
	}
	return slices.Compact(slices.Sorted(slices.Values(wanted)))
}
