// A host side is built as one library, so nothing needs exporting.
#pragma once

#define OPBASE_API
