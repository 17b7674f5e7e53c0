package gate

import (
	"context"
	"errors"
	"math"
	"strconv"
	"testing"
	"testing/synctest"
	"time"

	. "github.com/onsi/gomega"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

func TestAskDoesNotWaitForTheCall(t *testing.T) {
	withFixture(t, func(f *fixture) {
		f.answer = func(context.Context) ([]Answer, error) {
			time.Sleep(9 * time.Second)
			return nil, nil
		}
		start := time.Now()
		f.Expect(f.ask().State).To(Equal(Pending))
		f.Expect(f.ask().State).To(Equal(Pending))
		f.Expect(time.Since(start)).To(BeZero())

		f.awaitEnqueue()
		f.Expect(f.gate.Ask(f.t.Context(), f.question(false)).State).To(Equal(NeedsLiveRead))
		f.Expect(f.ask().State).To(Equal(Passed))
		f.Expect(f.calls).To(HaveLen(1))
		f.Expect(f.store.listCount()).To(Equal(1))
	})
}

func TestTimeBetweenCalls(t *testing.T) {
	failure := errors.New("failed")
	for name, tc := range map[string]struct {
		answers []Answer
		err     error
		want    []int
	}{
		"the lowest retryAfterSeconds": {answers: []Answer{{RetryAfterSeconds: 30}, {RetryAfterSeconds: 7}, {}}, want: []int{7, 7, 7}},
		"at most a day":                {answers: []Answer{{RetryAfterSeconds: math.MaxInt32}}, want: []int{86400}},
		"failures back off":            {answers: []Answer{{Err: failure}}, err: failure, want: []int{1, 2, 4, 8, 16, 32, 60, 60}},
	} {
		t.Run(name, func(t *testing.T) {
			withFixture(t, func(f *fixture) {
				f.answer = func(context.Context) ([]Answer, error) { return tc.answers, tc.err }
				total := 0
				for _, seconds := range tc.want {
					total += seconds
				}
				f.Expect(f.reconcileFor(time.Duration(total) * time.Second).State).To(Equal(Held))
				var got []int
				for i, call := range f.calls[1:] {
					got = append(got, int(call.Sub(f.calls[i]).Seconds()))
				}
				f.Expect(got).To(Equal(tc.want))
				f.Expect(f.store.listCount()).To(BeZero(), "only a pass needs a registry check")
			})
		})
	}
}

var edits = map[string]func(f *fixture, value string){
	"spec":             func(f *fixture, _ string) { f.object.Generation++ },
	"labels":           func(f *fixture, value string) { f.object.Labels = map[string]string{"key": value} },
	"annotations":      func(f *fixture, value string) { f.object.Annotations = map[string]string{"key": value} },
	"namespace labels": func(f *fixture, value string) { f.namespace.Labels = map[string]string{"key": value} },
	"extension":        func(f *fixture, _ string) { f.deliver("ext", f.store.write("ext")) },
	"operation":        func(f *fixture, value string) { f.operation = value },
}

func TestAnEditEndsABlockAndDiscardsAPass(t *testing.T) {
	for name, edit := range edits {
		t.Run(name, func(t *testing.T) {
			withFixture(t, func(f *fixture) {
				f.says(Answer{RetryAfterSeconds: 3600})
				f.ask()
				f.object.ResourceVersion = "a status update"
				f.Expect(f.ask()).To(And(HaveField("State", Held), HaveField("RetryAfter", time.Hour)))

				f.says(Answer{})
				edit(f, "1")
				f.ask()
				f.Expect(f.calls).To(HaveLen(2))
				edit(f, "2")
				f.Expect(f.ask().State).To(Equal(Pending))
				f.Expect(f.ask().State).To(Equal(Passed))
				f.Expect(f.calls).To(HaveLen(3))
			})
		})
	}
}

func TestAPassExpiresWhileLiveReadsFail(t *testing.T) {
	withFixture(t, func(f *fixture) {
		f.ask()
		f.awaitEnqueue()
		f.Expect(f.gate.Ask(f.t.Context(), f.question(false)).State).To(Equal(NeedsLiveRead))
		time.Sleep(time.Hour)
		f.says(Answer{RetryAfterSeconds: 60})
		f.Expect(f.ask().State).To(Equal(Pending))
		f.Expect(f.ask().State).To(Equal(Held))
	})
}

func TestAPanicInACallHoldsItsObject(t *testing.T) {
	withFixture(t, func(f *fixture) {
		f.answer = func(context.Context) ([]Answer, error) { panic("a bug") }
		f.Expect(f.reconcileFor(time.Second)).To(And(HaveField("State", Held), HaveField("Err", MatchError(ContainSubstring("a bug")))))
	})
}

func TestARecreatedObjectIsAskedAgain(t *testing.T) {
	withFixture(t, func(f *fixture) {
		f.Expect(f.reconcileFor(time.Minute).State).To(Equal(Passed))
		f.object.UID = "other"
		f.Expect(f.ask().State).To(Equal(Pending))
	})
}

func TestCallsAreLimitedWhateverIsEdited(t *testing.T) {
	for name, edit := range edits {
		t.Run(name, func(t *testing.T) {
			withFixture(t, func(f *fixture) {
				f.says(Answer{RetryAfterSeconds: 3600})
				for i := range 3000 {
					edit(f, strconv.Itoa(i))
					if f.ask(); i%7 == 0 {
						f.gate.Forget(testKey)
					}
					time.Sleep(10 * time.Millisecond)
				}
				f.Expect(len(f.calls)).To(BeNumerically("~", callBurst+30, 1))
			})
		})
	}
}

func TestAnObjectThatChangesDuringEachCall(t *testing.T) {
	start := func(f *fixture, what string) {
		f.answer = func(context.Context) ([]Answer, error) {
			edits[what](f, strconv.Itoa(len(f.calls)))
			return []Answer{{Handler: "h.ext"}}, nil
		}
	}
	t.Run("passes if only its annotations change", func(t *testing.T) {
		withFixture(t, func(f *fixture) {
			start(f, "annotations")
			f.Expect(f.reconcileFor(time.Minute).State).To(Equal(Passed))
			f.Expect(f.calls).To(HaveLen(maxOutdatedPasses + 1))
		})
	})
	for _, what := range []string{"spec", "labels", "namespace labels", "extension"} {
		t.Run("is reported if the change is to its "+what, func(t *testing.T) {
			withFixture(t, func(f *fixture) {
				start(f, what)
				f.Expect(f.reconcileFor(time.Minute)).To(And(HaveField("State", Held), HaveField("Err", ErrKeepsChanging)))
				f.Expect(f.gate.Holds()).To(ConsistOf(HaveField("Handlers", []string{""})))
				f.says(Answer{})
				f.Expect(f.reconcileFor(time.Minute).State).To(Equal(Passed))
			})
		})
	}
}

func TestNothingPassesWhileTheRegistryIsBehind(t *testing.T) {
	withFixture(t, func(f *fixture) {
		f.says()
		version := f.store.write("ext")
		verdict := f.reconcileFor(time.Minute)
		f.Expect(verdict.State).To(Equal(Held))
		f.Expect(verdict.Err).To(And(MatchError(ErrRegistryOutdated), MatchError(HaveSuffix("ExtensionConfig ext"))))

		f.says(Answer{Handler: "h.ext", RetryAfterSeconds: 5})
		f.deliver("ext", version)
		f.Expect(f.reconcileFor(time.Minute)).To(And(HaveField("State", Held), HaveField("Err", BeNil())))
	})
}

func TestAPassThatWaitedInTheQueueIsCheckedAgain(t *testing.T) {
	withFixture(t, func(f *fixture) {
		f.ask()
		time.Sleep(time.Hour)
		f.Expect(f.ask().State).To(Equal(Passed))
		f.Expect(f.calls).To(HaveLen(1))

		time.Sleep(time.Second)
		version := f.store.write("ext")
		time.AfterFunc(time.Second/2, func() { f.deliver("ext", version) })
		f.Expect(f.ask().State).To(Equal(Pending), "the pass did not include the new extension")

		time.Sleep(time.Second)
		f.store.write("ext")
		f.Expect(f.ask()).To(And(HaveField("State", Held), HaveField("Err", MatchError(ErrRegistryOutdated))))
	})
}

func TestAPassThatIsNotRecordedExpires(t *testing.T) {
	withFixture(t, func(f *fixture) {
		f.Expect(f.reconcileFor(time.Minute).State).To(Equal(Passed))
		time.Sleep(passValidity - time.Second)
		f.Expect(f.ask().State).To(Equal(Passed))
		time.Sleep(time.Second)
		f.Expect(f.ask().State).To(Equal(Pending))
		f.Expect(f.calls).To(HaveLen(2))
	})
}

func TestARegistryChangeEnqueuesHeldObjects(t *testing.T) {
	withFixture(t, func(f *fixture) {
		f.says(Answer{Handler: "a", RetryAfterSeconds: 3600}, Answer{Handler: "b", Err: errors.New("down"), Ignored: true})
		f.ask()
		f.awaitEnqueue()
		f.Expect(f.gate.Holds()).To(ConsistOf(Hold[string]{Operation: "first", Handlers: []string{"a"}, Since: time.Now()}))
		f.deliver("ext", f.store.write("ext"))
		synctest.Wait()
		f.Expect(f.queue.Len()).To(Equal(1))
	})
}

func TestAnswersAreNewOnce(t *testing.T) {
	withFixture(t, func(f *fixture) {
		first := Answer{Message: "first", RetryAfterSeconds: 1}
		f.says(first)
		f.ask()
		f.Expect(f.ask().IsNew).To(BeTrue())
		f.says(Answer{Message: "second", RetryAfterSeconds: 1})
		time.Sleep(time.Second)
		f.Expect(f.ask()).To(And(HaveField("IsNew", false), HaveField("Answers", ConsistOf(first))))
		f.Expect(f.ask()).To(And(HaveField("IsNew", true), HaveField("Previous", ConsistOf(first))))
	})
}

func TestForgetCancelsTheCall(t *testing.T) {
	withFixture(t, func(f *fixture) {
		cancelled := false
		f.answer = func(ctx context.Context) ([]Answer, error) {
			<-ctx.Done()
			cancelled = true
			return nil, nil
		}
		f.ask()
		f.gate.Forget(testKey)
		synctest.Wait()
		f.Expect(cancelled).To(BeTrue())
		f.Expect(f.ask().State).To(Equal(Pending))
	})
}

func TestACallThatWaitsSendsTheLatestObject(t *testing.T) {
	withFixture(t, func(f *fixture) {
		release := make(chan struct{})
		f.deliver("ext", f.store.write("ext"))
		f.gate.options.Scheduler.submit(&task{namespace: testKey.Namespace, extensions: []string{"ext"}, run: func() { <-release }})
		f.ask()
		edits["spec"](f, "")
		f.says(Answer{Message: "latest"})
		f.ask()
		f.Expect(f.calls).To(BeEmpty())

		close(release)
		synctest.Wait()
		f.Expect(f.ask()).To(And(HaveField("State", Passed), HaveField("Answers", ConsistOf(Answer{Message: "latest"}))))
		f.Expect(f.calls).To(HaveLen(1))
	})
}

func TestACallReadsTheNamespaceOfItsQuestion(t *testing.T) {
	withFixture(t, func(f *fixture) {
		edits["namespace labels"](f, "value")
		read := &metav1.PartialObjectMetadata{TypeMeta: metav1.TypeMeta{APIVersion: "v1", Kind: "Namespace"}}
		f.answer = func(ctx context.Context) ([]Answer, error) {
			return nil, NamespaceReader(nil).Get(ctx, client.ObjectKey{Name: testKey.Namespace}, read)
		}
		f.ask()
		f.Expect(read.Labels).To(Equal(f.namespace.Labels))
	})
}
