#include "frame.hpp"

// The assembler takes in megabytes at once, where the compiler would need seconds.
asm(".pushsection .rodata\n"
    "priorgraph_page_frame:\n"
    ".incbin \"" PRIORGRAPH_PAGE_FRAME
    "\"\n"
    ".byte 0\n"
    ".popsection\n");
extern "C" __attribute__((visibility("hidden"))) const char priorgraph_page_frame[];

namespace priorgraph::report {

std::string_view page_frame() { return priorgraph_page_frame; }

}  // namespace priorgraph::report
