// Package wallclock moves the wall clock of the calling process, as a wrong NTP server would. The monotonic clock and
// other processes are not affected. Only tests import it.
//
// Go reads the clock without libc, so libfaketime has no effect. On Linux the runtime calls the kernel's clock_gettime
// through a pointer. This package points that at a function which calls the kernel's and then adds an offset.
package wallclock
