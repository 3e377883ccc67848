package deployer

// Flux returns helm-controller, which is Helm 4's SDK with waiting turned on.
func Flux() Deployer {
	flux := helm4()
	flux.traits.Name, flux.traits.AlwaysWaits = "Flux", true
	flux.traits.ForcesConflicts, flux.traits.TakesOwnership = true, true
	flux.traits.StrictYAML = true // it always labels the objects in a post-renderer, which is kustomize
	return flux
}
