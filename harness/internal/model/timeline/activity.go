package timeline

// Activity sums up what the pods of a timeline have been doing.
type Activity struct {
	// Starting says that a pod has neither started a container nor met an obstacle yet.
	Starting bool
	// Crashed says that a container has ended in failure.
	Crashed bool
	// LastStart is when a pod was last created, or a container started for the first time. LastChange is when any object
	// last changed.
	LastStart, LastChange float64
}

// ActivityOf reads the entries so far.
func ActivityOf(entries []Entry) Activity {
	var a Activity
	starting, seen := map[string]bool{}, map[string]bool{}
	for _, e := range entries {
		if e.Type == State {
			a.LastChange = e.At
		}
		if e.Kind() != "Pod" || e.Type != State && e.Type != Event {
			continue
		}
		began := e.Type == State && (e.Status == "Running" || e.Status == "Exited")
		switch {
		case e.Type == State && e.Status == "Created":
			starting[e.Object], a.LastStart = true, e.At
		case began, e.Warning && !e.IsLag(), e.Status == "Deleted":
			delete(starting, e.Object)
		}
		if began && !seen[e.Object+e.Text] {
			seen[e.Object+e.Text], a.LastStart = true, e.At
		}
		a.Crashed = a.Crashed || e.IsCrash()
	}
	a.Starting = len(starting) > 0
	return a
}

// IsCrash reports whether the entry tells of a container that ended in failure.
func (e Entry) IsCrash() bool { return e.Type == State && e.Status == "Exited" && e.Warning }
