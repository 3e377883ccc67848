package finding

import (
	"testing"

	. "github.com/onsi/gomega"
)

func TestWhichFindingsFailACommand(t *testing.T) {
	for _, c := range []struct {
		finding   Finding
		threshold Severity
		fails     bool
	}{
		{Finding{Severity: Warning}, Warning, true},
		{Finding{Severity: Warning}, Error, false},
		{Finding{Severity: Error}, Never, false},
		{Finding{Severity: Error, Proof: Confirmed}, Note, true},
		{Finding{Severity: Error, Proof: Inconclusive}, Note, false},
	} {
		report := Report{Findings: []Finding{c.finding}}
		NewWithT(t).Expect(report.Fails(c.threshold)).To(Equal(c.fails), "%+v", c)
	}
}
