/* A release build aborts on a panic and has no symbols for a backtrace, so its 350 kB of unwind tables can go. */
SECTIONS { /DISCARD/ : { *.rcgu.o(.eh_frame) } } INSERT AFTER .text;
