package repair

// Effort says how much rendering the search for repairs may take.
type Effort bool

// A Brief search leaves out what would take much longer than the check itself.
const (
	Thorough Effort = false
	Brief    Effort = true
)

// Each try renders the chart, so a large chart gets fewer tries than a small one. It gets as many as render
// objectsInAllTries objects together, within these two bounds.
const (
	mostTries         = 30
	fewestTries       = 2
	objectsInAllTries = 1000
)

// briefBytes is how many bytes of templates and of values.yaml a brief search may render in all.
const briefBytes = 600_000

// budget counts work and not time, so that a busy host gets the same answer.
type budget struct {
	effort Effort
	tries  int // that are left
	spent  int // bytes
	// LeftOut says that something was not tried for want of budget.
	LeftOut bool
}

func newBudget(effort Effort, objects int) budget {
	affordable := objectsInAllTries / max(1, objects)
	return budget{effort: effort, tries: min(mostTries, max(fewestTries, affordable))}
}

// affords reports whether there is a try left that renders the chart so many times, and books those renderings.
func (f *Finder) affords(renderings int) bool {
	if f.unchanged == nil {
		renderings++
	}
	cost := renderings * f.site.Traced().Size
	if f.tries <= 0 || f.effort == Brief && f.spent+cost > briefBytes {
		f.LeftOut = true
		return false
	}
	f.spent += cost
	return true
}
