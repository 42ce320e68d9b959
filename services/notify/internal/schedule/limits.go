package schedule

// Limits bounds the deliveries that one instance has under way.
type Limits struct {
	// Receiver bounds the requests open to one receiver.
	Receiver int
	// Tenant bounds a tenant's deliveries. Those to one host and port may take half of it.
	Tenant   int
	Instance int
}

const (
	// firstWindow is all that a receiver gets until it answers, and again once it has let a request time out.
	firstWindow = 4
	// maxWindow lets a quick receiver have enough claimed ahead that it never waits for the database.
	maxWindow = 256
	// lightShare is the fraction of its own limit under which a tenant may use the instance's reserve.
	lightShare = 8
)

// Speed is how quickly a receiver responded to an attempt.
type Speed int

// A receiver is Slow or Quick if it did not time out.
const (
	TimedOut Speed = iota
	Slow
	Quick
)

// resize returns a receiver's window after an attempt. Each answer widens it by one, so it doubles with each round of
// requests. Only quick answers take it past the requests that may be open at once.
func (s Limits) resize(window int, speed Speed) int {
	switch speed {
	case Quick:
		return min(window+1, max(maxWindow, s.Receiver))
	case Slow:
		return min(window+1, s.Receiver)
	default:
		return min(firstWindow, s.Receiver)
	}
}

// usage counts the deliveries under way.
type usage struct {
	receiver, host, tenant, instance int
}

// admit reports whether the shared limits leave room for one more delivery. The upper half of each is kept for
// receivers with nothing under way, so that the hanging ones can take only one place each there.
func (s Limits) admit(used usage) bool {
	fits := func(used, limit int, reserved bool) bool { return used < limit/2 || reserved && used < limit }
	idle := used.receiver == 0
	return fits(used.host, s.Tenant/2, idle) && fits(used.tenant, s.Tenant, idle) &&
		fits(used.instance, s.Instance, idle && used.tenant <= s.Tenant/lightShare)
}
