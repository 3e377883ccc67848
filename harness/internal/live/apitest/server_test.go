package apitest

import (
	"testing"

	. "github.com/onsi/gomega"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/watch"
)

// Other packages' tests count on a stalled watch losing nothing, and on selectors selecting.
func TestAStalledWatchCatchesUpWithWhatItSelects(t *testing.T) {
	g, server := NewWithT(t), Start(t)
	secrets := server.Client().CoreV1().Secrets("default")
	resume := server.Stall()
	w, err := secrets.Watch(t.Context(), metav1.ListOptions{FieldSelector: "metadata.name=wanted"})
	g.Expect(err).NotTo(HaveOccurred())
	defer w.Stop()

	server.Put(Manifest("Secret/other"))
	server.Put(Manifest("Secret/wanted"))
	server.Delete("Secret/wanted")
	g.Expect(w.ResultChan()).NotTo(Receive())
	resume()
	g.Expect(<-w.ResultChan()).To(And(HaveField("Type", watch.Added), HaveField("Object.Name", "wanted")))
	g.Expect(<-w.ResultChan()).To(HaveField("Type", watch.Deleted))
}
