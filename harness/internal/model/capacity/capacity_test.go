package capacity

import (
	"testing"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

func TestANodeIsCountedAsTheSchedulerCountsIt(t *testing.T) {
	cpu := func(amount string) corev1.ResourceList {
		return corev1.ResourceList{corev1.ResourceCPU: resource.MustParse(amount)}
	}
	pod := func(name, node, init, main string) corev1.Pod {
		return corev1.Pod{ObjectMeta: metav1.ObjectMeta{Name: name}, Spec: corev1.PodSpec{
			NodeName:       node,
			InitContainers: []corev1.Container{{Resources: corev1.ResourceRequirements{Requests: cpu(init)}}},
			Containers:     []corev1.Container{{Resources: corev1.ResourceRequirements{Requests: cpu(main)}}},
		}}
	}
	nodes := Count(
		[]corev1.Node{{ObjectMeta: metav1.ObjectMeta{Name: "a"}, Status: corev1.NodeStatus{Allocatable: cpu("1")}}},
		[]corev1.Pod{pod("small", "a", "0", "100m"), pod("greedy-init", "a", "300m", "50m"), pod("waiting", "", "0", "1")})
	g := NewWithT(t)
	g.Expect(nodes[0].Free().MilliCPU).To(BeEquivalentTo(600))
	g.Expect(nodes[0].Pods).To(HaveExactElements(HaveField("Name", "greedy-init"), HaveField("Name", "small")))
}

func TestFreeAmountsAreReadAsKubernetesWritesThem(t *testing.T) {
	g := NewWithT(t)
	g.Expect(ParseFree("0.5", "")).To(Equal(Amount{500, Unlimited}))
	_, err := ParseFree("-1", "512m")
	g.Expect(err).To(MatchError(And(ContainSubstring("such as 314m"), ContainSubstring("as in 512Mi"))))
}
