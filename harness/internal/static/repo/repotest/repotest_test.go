package repotest

import (
	"testing"

	. "github.com/onsi/gomega"
)

func TestTheTreeHoldsTheArchivesFiles(t *testing.T) {
	NewWithT(t).Expect(Tree(t, "-- a/b.yaml --\nkey: value\n").Text("a/b.yaml")).To(BeEquivalentTo("key: value\n"))
}
