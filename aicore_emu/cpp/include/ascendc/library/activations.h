// Activations, softmax and quantising.
#pragma once
