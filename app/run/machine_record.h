/* What a timing was made on. Nothing in it names the machine's owner. */
#pragma once

#include "app/run/invocation.h"
#include "device/catalogue.h"

json_t *record_devices(const Catalogue *catalogue);
json_t *record_machine(const Invocation *call, const Catalogue *catalogue);
