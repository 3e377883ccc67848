package report

import (
	"fmt"
	"io"

	"github.com/jstemmer/go-junit-report/v2/junit"

	"github.com/helm-shoal/shoal/harness/internal/model/results"
	"github.com/helm-shoal/shoal/harness/internal/sys/exit"
	"github.com/helm-shoal/shoal/harness/internal/sys/plain"
)

// JUnit writes a suite for each scenario and a test for each result. An interruption is one more error.
func JUnit(w io.Writer, run *results.Run) error {
	suites := junit.Testsuites{Name: "shoal"}
	for id, g := range GroupBy(run.Cases, func(r results.Result) string { return r.Scenario }) {
		suite, seconds := junit.Testsuite{Name: plain.Line(g.Scenario), ID: id}, 0.0
		suite.SetTimestamp(run.Environment.Started)
		for _, r := range g.All {
			seconds += r.Seconds
			suite.AddTestcase(testcase(r))
		}
		suite.Time = fmt.Sprintf("%.3f", seconds)
		suites.AddSuite(suite)
	}
	if run.Interrupted {
		suite := junit.Testsuite{Name: "shoal", ID: len(suites.Suites), Time: "0.000"}
		suite.AddTestcase(junit.Testcase{
			Name: "the run finishes", Classname: "shoal", Error: &junit.Result{Type: "interrupted", Message: interrupted},
		})
		suites.AddSuite(suite)
	}
	return suites.WriteXML(w)
}

func testcase(r results.Result) junit.Testcase {
	c := junit.Testcase{
		Name: plain.Line(fmt.Sprintf("%s %s (%s, Kubernetes %s, attempt %d)", r.Variant, r.Stage, r.Actor(),
			r.Kubernetes, r.Attempt)),
		Classname: plain.Line(r.Scenario), Time: fmt.Sprintf("%.3f", r.Seconds),
	}
	// The message is an attribute, in which the XML encoder replaces what XML cannot hold.
	outcome := &junit.Result{Type: string(r.Verdict), Message: plain.Line(r.Cause)}
	switch {
	case r.ExitCode() == exit.Regression:
		c.Failure = outcome
	case r.ExitCode() != exit.OK:
		c.Error = outcome
	case !r.Verdict.AsExpected():
		c.Skipped = outcome
	}
	return c
}
