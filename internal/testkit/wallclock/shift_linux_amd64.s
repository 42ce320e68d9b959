#include "textflag.h"

#define CLOCK_REALTIME 0

GLOBL kernelClock<>(SB), NOPTR, $8

// func intercept() bool
TEXT ·intercept(SB), NOSPLIT, $0-1
	MOVQ  runtime·vdsoClockgettimeSym(SB), AX
	TESTQ AX, AX
	SETNE ret+0(FP)
	JEQ   done
	MOVQ  AX, kernelClock<>(SB)
	LEAQ  shiftedClock<>(SB), AX
	MOVQ  AX, runtime·vdsoClockgettimeSym(SB)

done:
	RET

// shiftedClock has C's calling convention: DI names the clock, and SI points to the result, which begins with seconds.
TEXT shiftedClock<>(SB), NOSPLIT|NOFRAME, $0
	MOVQ  kernelClock<>(SB), AX
	CMPL  DI, $CLOCK_REALTIME
	JEQ   wall
	JMP   AX

wall:
	PUSHQ SI
	CALL  AX
	POPQ  SI
	MOVQ  ·offsetSeconds(SB), CX
	ADDQ  CX, (SI)
	RET
